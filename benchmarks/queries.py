"""Time each example query, and the report, on a catalog of a million items.

    python benchmarks/queries.py --data ../shared/data

Exits 1 if a target is missed. docs/method/benchmarks.md describes the method.
"""

import shutil
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from public_data import REAL_PROJECT, parser_for, timed, verdict, workspace, write_project
from splices import spliced, write_csv

import mathtag
from mathtag.tasks.reporting.query import examples

CATALOG = '[[sources]]\nname = "catalog"\npath = "catalog.csv"\nkind = "title"\ntrain = false\nprofile = "fast"\n'
TRIES, REVIEWS, ITEMS_PER_UNIT = 5, 2000, 20


def build(folder: Path, data: Path, size: int) -> None:
    """All items have a unit, and one in a hundred a reference label.

    A second night edits one in ten, and then some are reviewed. These steps ask the most of DuckDB's memory.
    """
    rng, codes = np.random.default_rng(0), mathtag.query("select code from standards", project=folder).code.to_numpy()
    with (folder / "mathtag.toml").open("a", encoding="utf-8") as settings:
        settings.write(CATALOG)
    texts, numbers = spliced(data, "titles", size + size // 10)["text"], np.arange(size)
    labels = pa.array(np.where(numbers % 100, "", rng.choice(codes, size)))
    for chosen in (numbers, np.where(numbers % 10 == 5, size + numbers // 10, numbers)):
        columns = {"id": numbers, "text": texts.take(chosen), "standards": labels, "unit": numbers // ITEMS_PER_UNIT}
        write_csv(pa.table(columns), folder / "catalog.csv")
        minutes, gigabytes = timed("run", "--project", folder)
        print(f"a run: {60 * minutes:.0f} s, {gigabytes:.2f} GB", flush=True)
    decided = {"item_id": rng.choice(size, REVIEWS, replace=False), "decision": rng.choice(codes, REVIEWS)}
    sheet = write_csv(pa.table(decided | {"source": ["catalog"] * REVIEWS}), folder / "sheet.csv")
    minutes, gigabytes = timed("review", "import", sheet, "--project", folder)
    print(f"review import: {60 * minutes:.0f} s, {gigabytes:.2f} GB", flush=True)


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--items", type=int, default=1_000_000)
    options, checks = parser.parse_args(), {}
    with workspace(options.keep) as work:
        real = work / "real"
        if not real.exists():
            write_project(real, options.data, REAL_PROJECT)
            timed("run", "--project", real)
        folder = work / f"queries-{options.items}"
        if not folder.exists():
            build(Path(shutil.copytree(real, folder)), options.data, options.items)
        # The standard with the most content, and a problem of it.
        most = """select code, min(item_id) filter (source = 'problems') as item_id from item_standards
            group by code having count(*) filter (source = 'problems') > 0 order by count(*) desc limit 1"""
        values = mathtag.query(most, project=folder).iloc[0].to_dict() | {"source": "problems"}
        for example in examples():
            seconds = []
            for _ in range(TRIES):
                started = time.monotonic()
                rows = mathtag.query(example["name"], [values[name] for name in example["parameters"]], project=folder)
                seconds.append(time.monotonic() - started)
            line = f"{example['name']}: {np.median(seconds):.2f} s for {len(rows):,} rows, under 1"
            checks[line] = bool(np.median(seconds) < 1)
        minutes, gigabytes = timed("report", "--project", folder)
        print(
            f"report: {60 * minutes:.0f} s, {gigabytes:.2f} GB, {(folder / 'report.html').stat().st_size / 1e3:.0f} kB"
        )
        minutes, gigabytes = timed("review", "export", "--out", folder / "review.xlsx", "--force", "--project", folder)
        print(f"review export: {60 * minutes:.0f} s, {gigabytes:.2f} GB")
    return verdict(checks)


if __name__ == "__main__":
    sys.exit(main())
