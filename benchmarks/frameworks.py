"""Accuracy on other frameworks and on Spanish, on day one and trained, and of a proposed crosswalk.

Day one is scored on every row through `mathtag.label`, and a trained project on its `test` rows.
"""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
from public_data import Checks, parser_for, timed, verdict, workspace

import mathtag
from mathtag.core.intervals import share_with_interval

# name: (content, framework, the columns that are left out, Acc@1 and Acc@3 wanted on day one, and trained)
SETS = {
    "teks": ("frameworks/teks-content.csv", "frameworks/teks.csv", ["grade", "unit"], (26, 47), (73, 90)),
    "teks with units": ("frameworks/teks-content.csv", "frameworks/teks.csv", ["grade"], (26, 47), None),
    "teks with the grade": ("frameworks/teks-content.csv", "frameworks/teks.csv", ["unit"], (45, 70), None),
    "teks with both": ("frameworks/teks-content.csv", "frameworks/teks.csv", [], (45, 70), (73, 90)),
    "skills": ("frameworks/skills-content.csv", "frameworks/skills.csv", ["unit"], (34, 55), (77, 90)),
}


def content(path: Path, left_out: list[str]) -> pd.DataFrame:
    rows = pd.read_csv(path, dtype=str, keep_default_na=False).drop(columns=left_out)
    return rows if "kind" in rows else rows.assign(kind="problem")


def check(name: str, rows: pd.DataFrame, ranked: list[list[str]], wanted: tuple[int, int], checks: Checks) -> None:
    references = [set(codes.split(";")) for codes in rows["standards"]]
    for rank, least in zip((1, 3), wanted, strict=True):
        hits = pd.Series([bool(right & set(codes[:rank])) for right, codes in zip(references, ranked, strict=True)])
        share = share_with_interval(hits, rows["text"].reset_index(drop=True))
        figure = f"{100 * share.value:.1f} ({100 * share.low:.1f}-{100 * share.high:.1f}) of {len(hits)}"
        checks[f"{name}: Acc@{rank} {figure}; {least} wanted"] = 100 * share.value >= least


def day_one(rows: pd.DataFrame, **model: Path) -> list[list[str]]:
    labels = mathtag.label(rows.drop(columns=["standards"]), **model)
    return labels[["code_1", "code_2", "code_3"]].to_numpy().tolist()


def trained(project: Path, rows: pd.DataFrame, framework: Path) -> list[list[str]]:
    """The candidates for each of the test rows."""
    if not project.exists():
        project.mkdir()
        rows.to_csv(project / "content.csv", index=False)
        source = '[[sources]]\nname = "content"\npath = "content.csv"\n'
        (project / "mathtag.toml").write_text(f"[taxonomy]\nframework = {json.dumps(str(framework))}\n{source}")
        print(f"{project.name}: the first run takes {timed('run', '--project', project)[0]:.1f} minutes")
    found = mathtag.query(
        "select item_id, list(code order by rank) as codes from predictions group by 1", project=project
    )
    by_id = dict(zip(found["item_id"], map(list, found["codes"]), strict=True))
    return [by_id.get(item_id, []) for item_id in rows["id"][rows["split"] == "test"]]


def score_crosswalk(data: Path, work: Path) -> None:
    out = work / "crosswalk.csv"
    command = ["crosswalk", data / "frameworks/teks.csv", "--out", out, "--force"]
    subprocess.run([sys.executable, "-m", "mathtag", *command], check=True, stdout=sys.stderr)
    proposed = pd.read_csv(out, dtype={"code": str})
    given = pd.read_csv(data / "frameworks/teks-ccss-crosswalk.csv", dtype=str)
    found = given.merge(proposed, how="left", left_on=["teks", "ccss"], right_on=["code", "other_code"])
    best = found.groupby("teks")["rank"].min()
    print(
        f"crosswalk: of {len(best)} linked standards, the first proposal is a given link for {(best == 1).mean():.1%},"
    )
    print(f"  one of three for {best.notna().mean():.1%}; {found['rank'].notna().mean():.1%} of the links are found")


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--spanish", metavar="PRESET", help="train a model for Spanish too, which takes minutes")
    arguments, checks = parser.parse_args(), Checks()
    data = arguments.data
    with workspace(arguments.keep) as work:
        for name, (file, framework, left_out, on_day_one, when_trained) in SETS.items():
            rows = content(data / file, left_out)
            check(f"{name}, day one", rows, day_one(rows, framework=data / framework), on_day_one, checks)
            if when_trained:
                ranked = trained(work / name, rows, data / framework)
                check(f"{name}, trained", rows[rows["split"] == "test"], ranked, when_trained, checks)
        score_crosswalk(data, work)
        if arguments.spanish:
            project = work / f"spanish-{arguments.spanish}"
            if not project.exists():
                project.mkdir()
                (project / "mathtag.toml").write_text(
                    f'[train]\nlanguages = ["en", "es"]\npreset = "{arguments.spanish}"'
                )
                print(
                    "spanish: training takes {:.1f} minutes and {:.1f} GB".format(*timed("train", "--project", project))
                )
            for name, file, wanted in (("spanish", "spanish", (62, 82)), ("state items", "state-items", (0, 0))):
                rows = content(data / f"labeled/{file}.csv", ["unit"])
                check(f"{name} with the grade, in both languages", rows, day_one(rows, project=project), wanted, checks)
    return verdict(checks)


if __name__ == "__main__":
    sys.exit(main())
