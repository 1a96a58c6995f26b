"""The public data as the benchmarks read it, and projects made of it."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from mathtag.core.environment import QUIET_LIBRARIES, set_defaults
from mathtag.core.grades import parse_grade
from mathtag.core.starter import common_core

set_defaults(QUIET_LIBRARIES)

# name: (file, kind)
LABELED = {
    "titles": ("labeled/titles.csv", "title"),
    "descriptions": ("labeled/descriptions.csv", "description"),
    "problems": ("labeled/problems.csv", "problem"),
}
# name: (file, its column of text, kind, publisher)
ENGLISH_SETS = {
    "titles": ("labeled/titles.csv", "text", "title", "YouTube"),
    "descriptions": ("labeled/descriptions.csv", "text", "description", "EngageNY"),
    "problems": ("labeled/problems.csv", "text", "problem", "MathFish"),
    "state items": ("labeled/state-items.csv", "text", "problem", "New York State"),
    "course": ("labeled/course.csv", "text", "description", "EngageNY"),
    "course titles": ("labeled/course.csv", "title", "title", "EngageNY"),
}
REAL_PROJECT = LABELED | {"html-tasks": ("unlabeled/html-tasks.csv", "problem")}
PAPER_PROJECT = {"paper": ("labeled/titles-paper-split.csv", "title")}
# Its texts overlap the labeled problems.
NEVER_LEARNED = "html-tasks"

Checks = dict[str, bool]


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=lambda path: Path(path).resolve(), required=True, help="the public data")
    parser.add_argument("--keep", type=Path, help="a folder for projects and models; those already in it are reused")
    return parser


@contextmanager
def workspace(keep: Path | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(keep or temporary).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        yield folder


def read_rows(path: Path) -> list[dict[str, Any]]:
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def real_grade(row: dict[str, Any]) -> str | None:
    """The row's own grade, or in a set without that column, the grade of its first label."""
    return parse_grade(row["grade"]) if "grade" in row else common_core()[row["standards"].split(";")[0]].grade


def write_project(folder: Path, data: Path, sources: dict[str, tuple[str, str]], **train: object) -> None:
    def quoted(name: str) -> str:
        return json.dumps(str(data / name))

    lines = ["[taxonomy]", f"standards = {quoted('standards/official.xml')}"]
    lines += [f"graph = {quoted('standards/coherence-map.data.js')}"]
    for name, (file, kind) in sources.items():
        lines += ["[[sources]]", f'name = "{name}"', 'type = "file"', f"path = {quoted(file)}", f'kind = "{kind}"']
        lines += [f"train = {json.dumps(name != NEVER_LEARNED)}"]
    lines += ["[train]", *(f"{name} = {json.dumps(value)}" for name, value in train.items())]
    folder.mkdir(parents=True)
    (folder / "mathtag.toml").write_text("\n".join([*lines, ""]), encoding="utf-8")


def timed(*arguments: object, **options: Any) -> tuple[float, float]:
    """Run a command. Gives its minutes, and the peak in GB of its and its Prefect server's resident memory."""
    started, peak = time.monotonic(), 0
    run = subprocess.Popen([sys.executable, "-m", "mathtag", *map(str, arguments)], **{"stdout": sys.stderr} | options)
    process = psutil.Process(run.pid)
    while run.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(part.memory_info().rss for part in [process, *process.children(recursive=True)]))
        time.sleep(0.2)
    if run.returncode:
        sys.exit(f"mathtag {arguments[0]} ended with exit code {run.returncode}")
    return (time.monotonic() - started) / 60, peak / 1e9


def verdict(checks: Checks) -> int:
    for line, passed in checks.items():
        print("ok    " if passed else "MISSED", line, flush=True)
    return 0 if all(checks.values()) else 1
