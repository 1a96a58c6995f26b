"""Run the paper's study at the smoke budget on the real project, with a kill on the way.

    python benchmarks/study.py --data ../shared/data

Exits 1 if a target is missed. `--keep DIR` leaves the project in DIR/real, for the other budgets.
"""

import subprocess
import sys
import time
from pathlib import Path

from public_data import LABELED, REAL_PROJECT, parser_for, timed, verdict, workspace, write_project

import mathtag

MINUTES, METHODS, JOBS_BEFORE_THE_KILL = 15, 8, 10


def finished(folder: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in folder.glob("lake/experiments/smoke-*/jobs/*.json")}


def main() -> int:
    options = parser_for(__doc__).parse_args()
    with workspace(options.keep) as work:
        folder = work / "real"
        if not folder.exists():
            write_project(folder, options.data, REAL_PROJECT)
        if finished(folder):
            sys.exit(f"{folder} has a smoke study, and a second would time nothing. Remove it.")
        words, started = ["experiment", "--budget", "smoke", "--project", str(folder)], time.monotonic()
        with subprocess.Popen([sys.executable, "-m", "mathtag", *words]) as first:
            while first.poll() is None and len(finished(folder)) < JOBS_BEFORE_THE_KILL:
                time.sleep(0.5)
            first.kill()
        before, gigabytes = finished(folder), timed(*words)[1]
        minutes = (time.monotonic() - started) / 60
        query = "select kind, count(distinct method) as methods, min(acc_at_3) as worst from experiment_results"
        kinds = mathtag.query(f"{query} where is_latest group by kind", project=folder)
        whole = list(kinds["methods"]) == [METHODS] * len(LABELED)
        kept = len(before) >= JOBS_BEFORE_THE_KILL and before.items() < finished(folder).items()
        return verdict(
            {
                f"{minutes:.1f} minutes with the kill, under {MINUTES}; {gigabytes:.2f} GB": minutes < MINUTES,
                f"{METHODS} methods on each kind, the worst with an Acc@3 of {kinds['worst'].min():.1%}": whole,
                f"none of the {len(before)} jobs before the kill ran again": kept,
            }
        )


if __name__ == "__main__":
    sys.exit(main())
