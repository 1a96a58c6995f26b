"""Run a whole project on the public data, and measure its time, memory, accounting, accuracy and TEXSTR.

    python benchmarks/real_project.py --data ../shared/data

Exits 1 if a target is missed. docs/method/benchmarks.md describes the data and the method.
"""

import sys
from pathlib import Path

from public_data import LABELED, REAL_PROJECT, Checks, parser_for, read_rows, timed, verdict, workspace, write_project

import mathtag

# Acc@1 and Acc@3 of TF-IDF and a linear SVM on these test splits, as recorded with the data.
SVM = {"titles": (44.5, 64.7), "descriptions": (50.2, 72.6), "problems": (40.8, 55.8)}
MINUTES = {"standard": 40, "quick": 5}
GIGABYTES = 4


def accounting(folder: Path, data: Path) -> Checks:
    checks = {}
    for source in mathtag.query("from sources", project=folder).itertuples():
        rows = len(read_rows(data / REAL_PROJECT[str(source.source)][0]))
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
        rows = [row for row in read_rows(data / LABELED[name][0]) if row["split"] == split]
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
    parser = parser_for(__doc__)
    parser.add_argument("--preset", choices=list(MINUTES), default="standard")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--split", choices=["test", "validation"], default="test", help="use validation while tuning")
    options = parser.parse_args()
    with workspace(options.keep) as work:
        folder = work / "real"
        if folder.exists():
            parser.error(f"{folder} exists, and a second run would time nothing. Remove it")
        write_project(folder, options.data, REAL_PROJECT, preset=options.preset, seed=options.seed)
        minutes, gigabytes = timed("run", "--project", folder)
        checks = {
            f"{minutes:.1f} minutes, under {MINUTES[options.preset]}": minutes < MINUTES[options.preset],
            f"{gigabytes:.2f} GB, under {GIGABYTES}": gigabytes < GIGABYTES,
            **accounting(folder, options.data),
            **texstr(folder),
            **accuracy(folder, options.data, options.split, against_svm=options.split == "test"),
        }
    return verdict(checks)


if __name__ == "__main__":
    sys.exit(main())
