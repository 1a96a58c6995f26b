"""Run a whole project on the public data, and measure its time, memory, accounting, accuracy and TEXSTR.

    python benchmarks/real_project.py --data ../shared/data

Exits 1 if a target is missed. docs/benchmarks.md describes the data and the method.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

import mathtag

# name: (file, kind, may be learned from)
SOURCES = {
    "titles": ("labeled/titles.csv", "title", True),
    "descriptions": ("labeled/descriptions.csv", "description", True),
    "problems": ("labeled/problems.csv", "problem", True),
    "html-tasks": ("unlabeled/html-tasks.csv", "problem", False),
}
# Acc@1 and Acc@3 of TF-IDF and a linear SVM on these test splits, as recorded with the data.
SVM = {"titles": (44.5, 64.7), "descriptions": (50.2, 72.6), "problems": (40.8, 55.8)}
MINUTES = {"standard": 25, "quick": 2}
GIGABYTES = 4

Checks = dict[str, bool]


def write_project(folder: Path, data: Path, preset: str, seed: int, learn: bool) -> None:
    def quoted(name: str) -> str:
        return json.dumps(str(data / name))

    lines = ["[taxonomy]", f"standards = {quoted('standards/official.xml')}"]
    lines += [f"graph = {quoted('standards/coherence-map.data.js')}"]
    for name, (file, kind, train) in SOURCES.items():
        lines += ["[[sources]]", f'name = "{name}"', 'type = "file"', f"path = {quoted(file)}", f'kind = "{kind}"']
        lines += [f"train = {json.dumps(train and learn)}"]
    folder.mkdir(parents=True)
    settings = [*lines, "[train]", f'preset = "{preset}"', f"seed = {seed}", ""]
    (folder / "mathtag.toml").write_text("\n".join(settings), encoding="utf-8")


def timed_run(folder: Path) -> tuple[float, float]:
    """Minutes, and the peak in GB of the summed resident memory of the run and its Prefect server."""
    started, peak = time.monotonic(), 0
    run = subprocess.Popen([sys.executable, "-m", "mathtag", "run", "--project", folder], stdout=sys.stderr)
    process = psutil.Process(run.pid)
    while run.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(part.memory_info().rss for part in [process, *process.children(recursive=True)]))
        time.sleep(0.2)
    if run.returncode:
        sys.exit(f"mathtag run ended with exit code {run.returncode}")
    return (time.monotonic() - started) / 60, peak / 1e9


def read_rows(path: Path) -> list[dict[str, Any]]:
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def accounting(folder: Path, data: Path) -> Checks:
    checks = {}
    for source in mathtag.query("from sources", project=folder).itertuples():
        rows = len(read_rows(data / SOURCES[str(source.source)][0]))
        line = (
            f"{source.source}: {rows} rows = {source.items} items + {source.repeats} repeats + {source.rejects} rejects"
        )
        checks[line] = rows == source.items + source.repeats + source.rejects
    return checks


def accuracy(folder: Path, data: Path, split: str, against_svm: bool) -> Checks:
    """Counted from the input files, so that a rejected row is a miss."""
    checks = {}
    for name, baseline in SVM.items():
        query = "select item_id, list(code order by rank) as codes from predictions where source = ? group by 1"
        found = mathtag.query(query, [name], project=folder).set_index("item_id")["codes"].to_dict()
        rows = [row for row in read_rows(data / SOURCES[name][0]) if row["split"] == split]
        for k, svm in zip((1, 3), baseline, strict=True):
            hits = sum(bool(set(row["standards"].split(";")) & set(found.get(row["id"], [])[:k])) for row in rows)
            share = round(100 * hits / len(rows), 1)
            line = f"{name}, {len(rows)} {split} rows: Acc@{k} {share}"
            if against_svm:
                checks[f"{line}, over the SVM's {svm}"] = share > svm
            else:
                print(line)
    return checks


def texstr(folder: Path) -> Checks:
    [(every, linked)] = mathtag.query(
        """select avg((texstr > 0.5)::int), avg((texstr > 0.5)::int) filter (from_code is not null)
        from standard_similarity left join prerequisites on from_code = reference_code and to_code = code""",
        project=folder,
    ).itertuples(index=False)
    return {
        f"TEXSTR over 0.5: {every:.1%} of all pairs, under 20%": every < 0.2,
        f"TEXSTR over 0.5: {linked:.1%} of linked pairs, over 70%": linked > 0.7,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    parser.add_argument("--preset", choices=list(MINUTES), default="standard")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--day-one", action="store_true", help="learn from no source; sets no accuracy target")
    parser.add_argument("--split", choices=["test", "validation"], default="test", help="use validation while tuning")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the project")
    options = parser.parse_args()
    data = options.data.resolve()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary) / "project"
        write_project(folder, data, options.preset, options.seed, learn=not options.day_one)
        minutes, gigabytes = timed_run(folder)
        checks = {
            f"{minutes:.1f} minutes, under {MINUTES[options.preset]}": minutes < MINUTES[options.preset],
            f"{gigabytes:.2f} GB, under {GIGABYTES}": gigabytes < GIGABYTES,
            **accounting(folder, data),
            **texstr(folder),
            **accuracy(folder, data, options.split, against_svm=options.split == "test" and not options.day_one),
        }
    for line, passed in checks.items():
        print("ok    " if passed else "MISSED", line)
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
