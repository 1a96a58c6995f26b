"""Time a large catalog's first run, a night with no change and one with 1% changed, and measure their memory.

    python benchmarks/nightly.py --data ../shared/data

Exits 1 if a target is missed. docs/method/benchmarks.md describes the method.
"""

import csv
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from public_data import LABELED, Checks, parser_for, read_rows, timed, verdict, workspace

GIGABYTES = 2.5
SEED = '[[sources]]\nname = "seed"\npath = "seed.csv"\nkind = "title"\n'
CATALOG = '[[sources]]\nname = "catalog"\npath = "catalog.csv"\nkind = "title"\ntrain = false\n'
EMPTY_FLOW = "import prefect; prefect.flow(lambda: None, name='empty')()"


def catalog(data: Path, size: int, changed: bool) -> Iterator[list[object]]:
    """Halves of two real titles and a number, so that texts are distinct. One in a hundred has a reference label.

    The change is spread over the file: of each 100 rows one is edited, removed or has a new one before it.
    """
    titles, rng = [row for row in read_rows(data / LABELED["titles"][0]) if row["text"].strip()], random.Random(0)
    yield ["id", "text", "standards", "channel"]
    for number in range(size):
        first, second = rng.choice(titles), rng.choice(titles)
        head, tail = first["text"].split(), second["text"].split()
        text = " ".join([*head[: (len(head) + 1) // 2], *tail[len(tail) // 2 :], str(number)])
        change = number // 100 % 10 if changed and number % 100 == 50 else None
        if change == 0:
            continue
        if change == 1:
            yield [f"new-{number}", f"New: {text}", "", "channel 0"]
        edited = f"{text} (revised)" if change and change > 1 else text
        yield [f"v{number}", edited, "" if number % 100 else first["standards"], f"channel {number % 50}"]


def write_catalog(folder: Path, data: Path, size: int, changed: bool = False) -> None:
    with (folder / "catalog.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(catalog(data, size, changed))


def with_a_model(folder: Path) -> Path:
    """A project that has the default model and no catalog yet, so that no run below trains."""
    if not (folder / "warehouse.duckdb").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "seed.csv").write_text("text,standards,split\nAdding fractions,5.NF.A.1,train\n")
        (folder / "mathtag.toml").write_text(SEED)
        timed("run", "--project", folder)
    return folder


def empty_flow_seconds() -> float:
    started = time.monotonic()
    subprocess.run([sys.executable, "-c", EMPTY_FLOW], check=True, capture_output=True)
    return time.monotonic() - started


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--items", type=int, default=1_000_000)
    options, seconds, gigabytes = parser.parse_args(), {}, {}
    with workspace(options.keep) as work:
        folder = work / "catalog"
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(with_a_model(work / "start"), folder)
        (folder / "mathtag.toml").write_text(SEED + CATALOG)
        for night in ("first run", "no change", "1% changed"):  # the second has a fresh export of the same rows
            write_catalog(folder, options.data, options.items, changed=night == "1% changed")
            minutes, gigabytes[night] = timed("run", "--project", folder)
            seconds[night] = 60 * minutes
            print(f"{night}: {seconds[night]:.1f} s, {gigabytes[night]:.2f} GB", flush=True)
    empty, peak = min(empty_flow_seconds() for _ in range(2)), max(gigabytes.values())
    idle, changed = seconds["no change"] / empty, seconds["1% changed"] / seconds["first run"]
    checks: Checks = {
        f"no change: {idle:.2f} times an empty Prefect flow's {empty:.1f} s, at most 2": idle <= 2,
        f"1% changed: {changed:.1%} of the first run, at most 10%": changed <= 0.1,
        f"peak memory: {peak:.2f} GB, under {GIGABYTES}": peak < GIGABYTES,
    }
    return verdict(checks)


if __name__ == "__main__":
    sys.exit(main())
