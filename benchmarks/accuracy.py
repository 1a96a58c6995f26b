"""Accuracy on day one and trained, calibration, and transfer to another publisher, through the command line.

    python benchmarks/accuracy.py --data ../shared/data

Exits 1 if a target is missed. docs/method/benchmarks.md describes the data and the method.
"""

import os
import sys
from pathlib import Path

import pandas as pd
from public_data import (
    ENGLISH_SETS,
    LABELED,
    PAPER_PROJECT,
    REAL_PROJECT,
    Checks,
    parser_for,
    timed,
    verdict,
    workspace,
    write_project,
)

from mathtag.core.families import family_of
from mathtag.core.intervals import share_with_interval
from mathtag.tasks.evaluation.metrics import calibration_error

DAY_ONE = {"titles": (48, 65), "descriptions": (58, 78), "problems": (57, 79)}
STATE_ITEMS, COURSE = (60, 81), (78, 91)
TRAINED = {"paper": (57, 80), "titles": (52, 74), "descriptions": (62, 82), "problems": (60, 80)}
FIRST_SUGGEST_SECONDS = 15
FLAG_CASES = Path(__file__).with_name("cases") / "flags.tsv"


def run(work: Path, *arguments: object) -> float:
    return timed(*arguments, cwd=work, env=os.environ | {"MATHTAG_CACHE_DIR": str(work / "cache")})[0]


def labeled(work: Path, file: Path, *options: object) -> pd.DataFrame:
    """The file's rows beside what `mathtag label` makes of them."""
    run(work, "label", file, "--out", work / "labels.parquet", *options)
    rows = pd.read_csv(file, dtype=str, keep_default_na=False, sep="\t" if file.suffix == ".tsv" else ",")
    return rows.join(pd.read_parquet(work / "labels.parquet").drop(columns=["id", "text", "standards"]))


def scored(rows: pd.DataFrame, split: str | None) -> pd.DataFrame:
    """A rejected row is a miss, at probability 0."""
    rows = rows[rows["split"] == split] if split else rows
    codes = rows[["code_1", "code_2", "code_3"]].to_numpy()
    right = [[code in labels.split(";") for code in row] for row, labels in zip(codes, rows["standards"], strict=True)]
    return rows.assign(
        hit_at_1=[row[0] for row in right],
        hit_at_3=[any(row) for row in right],
        probability=rows["probability_1"].fillna(0),
        family=rows["text"].map(family_of),
    )


def share(rows: pd.DataFrame, column: str) -> tuple[float, str]:
    value, low, high, _ = share_with_interval(rows[column], rows["family"])
    return 100 * value, f"{100 * value:.1f} ({100 * low:.1f}-{100 * high:.1f})"


def figures(rows: pd.DataFrame) -> tuple[float, float]:
    return share(rows, "hit_at_1")[0], share(rows, "hit_at_3")[0]


def accuracy(name: str, rows: pd.DataFrame, targets: tuple[float, float]) -> Checks:
    checks = {}
    for k, target in zip((1, 3), targets, strict=True):
        value, words = share(rows, f"hit_at_{k}")
        checks[f"{name}, {len(rows)} rows: Acc@{k} {words}, at least {target:.1f}"] = value >= target
    return checks


def honesty(name: str, rows: pd.DataFrame) -> Checks:
    error = calibration_error(rows)
    return {f"{name}: expected calibration error {error:.3f}, under 0.05": error < 0.05}


def report_flags(work: Path, name: str, sets: dict[str, pd.DataFrame], *options: object) -> None:
    for flag, rows in labeled(work, FLAG_CASES, *options).groupby("flag"):
        found = (rows["review_reason"] == flag).sum()
        print(f"{name}: of {len(rows)} {flag} texts, {found} flagged so, {rows['needs_review'].sum()} need review")
    for kind, rows in sets.items():
        print(f"{name}: {rows['review_reason'].isin(['not_math', 'not_english']).mean():.1%} of the {kind} flagged")


def context(work: Path, data: Path, split: str | None) -> Checks:
    """What a course's titles, grades and units add on day one, and that units which say nothing do no harm."""
    course = pd.read_csv(data / ENGLISH_SETS["course"][0], dtype=str)
    units = {"its": course["unit"], "shuffled": course["unit"].sample(frac=1, random_state=0).array, "one": "Misc"}

    def with_columns(*names: str, unit: str | None = None) -> pd.DataFrame:
        rows = course[["id", "text", "standards", "split", *names]]
        (rows.assign(unit=units[unit]) if unit else rows).to_csv(work / "course.csv", index=False)
        rows = scored(labeled(work, work / "course.csv", "--kind", "description"), split)
        accepted = rows["hit_at_1"][~rows["needs_review"]]
        words = ", ".join(["text", *names, *([f"{unit} unit"] if unit else [])])
        print(f"course, {words}: {figures(rows)[0]:.1f} / {figures(rows)[1]:.1f}", end="; ")
        print(f"{len(accepted) / len(rows):.1%} accepted, {accepted.mean():.1%} right", flush=True)
        return rows

    with_columns()
    with_columns("grade")
    checks: Checks = {}
    for names in (["title"], ["title", "grade"]):
        without = [figure - 1 for figure in figures(with_columns(*names))]
        for unit in ("shuffled", "one"):
            rows = with_columns(*names, unit=unit)
            checks |= accuracy(f"course, {' and '.join(names)}, {unit} unit", rows, (without[0], without[1]))
        in_units = with_columns(*names, unit="its")
    return checks | accuracy("course, title, grade and unit", in_units, COURSE)


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--split", choices=["test", "validation"], default="test", help="use validation while tuning")
    options, checks = parser.parse_args(), {}
    data, split = options.data, options.split
    with workspace(options.keep) as work:

        def label_sets(split: str | None, *flags: object) -> dict[str, pd.DataFrame]:
            found = {name: labeled(work, data / file, "--kind", kind, *flags) for name, (file, kind) in LABELED.items()}
            return {name: scored(rows, split) for name, rows in found.items()}

        if not (work / "cache").exists():
            minutes = run(work, "suggest", "Add 3/4 and 1/8")
            checks[f"first suggest: {60 * minutes:.0f} s, under {FIRST_SUGGEST_SECONDS}"] = (
                60 * minutes < FIRST_SUGGEST_SECONDS
            )
        day_one = label_sets(None if split == "test" else split)
        for name, rows in day_one.items():
            checks |= accuracy(f"day one, {name}", rows, DAY_ONE[name])
        print(*honesty("day one", pd.concat(day_one.values(), ignore_index=True)), sep="\n")
        report_flags(work, "day one", day_one)
        states = pd.read_csv(data / ENGLISH_SETS["state items"][0], dtype=str).drop(columns="grade")
        states.to_csv(work / "states.csv", index=False)
        states = scored(labeled(work, work / "states.csv", "--kind", "problem"), None if split == "test" else split)
        checks |= accuracy("day one, state items", states, STATE_ITEMS)
        checks |= context(work, data, None if split == "test" else split)

        for name, sources in {"real": REAL_PROJECT, "paper": PAPER_PROJECT}.items():
            if not (work / name).exists():
                write_project(work / name, data, sources)
            if not (work / name / "warehouse.duckdb").exists():
                run(work, "run", "--project", work / name)
        trained, paper = label_sets(split, "--project", work / "real"), ("--kind", "title", "--project", work / "paper")
        on_paper = scored(labeled(work, data / PAPER_PROJECT["paper"][0], *paper), split)
        for name, rows in ({"paper": on_paper} | trained).items():
            checks |= accuracy(f"trained, {name}", rows, TRAINED[name])
        checks |= honesty("trained", pd.concat(trained.values(), ignore_index=True))
        report_flags(work, "trained", trained, "--project", work / "real")

        after = scored(labeled(work, work / "states.csv", "--kind", "problem", "--project", work / "real"), None)
        checks |= accuracy("trained, state items, against day one", after.loc[states.index], figures(states))

        # No second publisher's titles are public. The descriptions are about as short, and span K to 12.
        other, rows_of = data / LABELED["descriptions"][0], None if split == "test" else split
        before = scored(labeled(work, other, "--kind", "title"), rows_of)
        after = scored(labeled(work, other, *paper), rows_of)
        checks |= accuracy("trained on titles, descriptions as titles, against day one", after, figures(before))
    return verdict(checks)


if __name__ == "__main__":
    sys.exit(main())
