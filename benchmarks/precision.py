"""How many labels are accepted, and how many of those are right, on each English set.

    python benchmarks/precision.py --data ../shared/data

Day one is scored on every row. The trained model is scored on the rows that it has not seen: `test`, and all the state
items, which are another publisher's. Exits 1 if a target precision is missed by over two points.
"""

import os
import sys
from pathlib import Path

import pandas as pd
from public_data import (
    ENGLISH_SETS,
    PAPER_PROJECT,
    REAL_PROJECT,
    Checks,
    parser_for,
    read_rows,
    real_grade,
    timed,
    verdict,
    workspace,
    write_project,
)

import mathtag
from mathtag.core.records import PROFILES

TARGETS, TOLERANCE, FEWEST_ACCEPTED = (0.8, 0.9), 0.02, 50
NEVER_TRAINED_ON = "state items"
# They repeat other sets, and so stay out of the totals.
REPEATS = ("course titles", "titles, paper's split")
DAY_ONE_SETS = ENGLISH_SETS | {REPEATS[1]: (PAPER_PROJECT["paper"][0], "text", "title", "YouTube")}


def outcomes(data: Path, name: str, split: str | None, with_grade: bool, **options: object) -> pd.DataFrame:
    """A rejected row is not accepted."""
    file, column, kind, _ = DAY_ONE_SETS[name]
    rows = [row for row in read_rows(data / file) if split in (None, row["split"])]
    frame = pd.DataFrame({"text": row[column], "grade": real_grade(row) if with_grade else None} for row in rows)
    labels = mathtag.label(frame, kind=kind, **options)
    hits = [code in row["standards"].split(";") for code, row in zip(labels["code_1"], rows, strict=True)]
    return pd.DataFrame({"set": name, "accepted": ~labels["needs_review"], "hit": hits})


def report(title: str, rows: pd.DataFrame, target: float) -> Checks:
    checks = {}
    for name, group in [*rows.groupby("set", sort=False), ("all", rows[~rows["set"].isin(REPEATS)])]:
        hits = group["hit"][group["accepted"]]
        line = f"{title}, {name}: {len(hits):,} of {len(group):,} accepted ({group['accepted'].mean():.1%})"
        line += f", {hits.mean():.1%} right" if len(hits) else ""
        checks[line] = len(hits) < FEWEST_ACCEPTED or hits.mean() >= target - TOLERANCE
    return checks


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--split", choices=["test", "validation"], default="test", help="use validation while tuning")
    parser.add_argument("--profile", choices=PROFILES, default="cascade")
    options, checks = parser.parse_args(), {}
    with workspace(options.keep) as work:
        os.environ["MATHTAG_CACHE_DIR"] = str(work / "cache")
        if not (work / "real").exists():
            write_project(work / "real", options.data, REAL_PROJECT)
        if not (work / "real/warehouse.duckdb").exists():
            timed("run", "--project", work / "real")
        unless_tuning = None if options.split == "test" else options.split
        models = {
            "day one": (None, dict.fromkeys(DAY_ONE_SETS, unless_tuning)),
            "trained": (work / "real", dict.fromkeys(ENGLISH_SETS, options.split) | {NEVER_TRAINED_ON: unless_tuning}),
        }
        for model, (project, splits) in models.items():
            for target in TARGETS:
                for with_grade in (False, True):
                    flags = {"project": project, "target_precision": target, "profile": options.profile}
                    rows = pd.concat(outcomes(options.data, *one, with_grade, **flags) for one in splits.items())
                    title = f"{model}, target {target:.0%}, {'with' if with_grade else 'without'} the grade"
                    checks |= report(title, rows, target)
    return verdict(checks)


if __name__ == "__main__":
    sys.exit(main())
