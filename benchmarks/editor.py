"""Plays an editor who starts without labels: decides the queue's first 50 items from the references, runs, and repeats.

Accuracy is that of the first label, on the items that are never reviewed.
"""

import sys
from pathlib import Path

import pandas as pd
from public_data import Checks, parser_for, timed, verdict, workspace

import mathtag
from mathtag.tasks.training.comparison import is_measurably_more

# name: (file, kind, framework)
CATALOGS = {
    "course": ("labeled/course.csv", "description", None),
    "state items": ("labeled/state-items.csv", "problem", None),
    "teks": ("frameworks/teks-content.csv", "problem", "frameworks/teks.csv"),
}
ROUNDS, DECISIONS = 4, 50


def play(project: Path, rows: pd.DataFrame, name: str, checks: Checks) -> None:
    references = dict(zip(rows["id"], rows["standards"], strict=True))

    def run() -> tuple[float, pd.DataFrame]:
        minutes, _ = timed("run", "--project", project)
        labels = mathtag.query("select item_id, predicted_code, needs_review from labeled_items", project=project)
        hits = [
            code in references[item].split(";")
            for item, code in zip(labels["item_id"], labels["predicted_code"], strict=True)
        ]
        return minutes, labels.assign(hit=hits).set_index("item_id")

    run()
    idle, start = run()
    rounds, reviewed, longest = [start], [], 0.0
    for number in range(ROUNDS):
        sheet = project / f"round-{number}.csv"
        timed("review", "export", "--project", project, "--limit", DECISIONS, "--out", sheet)
        if not sheet.exists():
            break
        queue = pd.read_csv(sheet, dtype=str, keep_default_na=False)
        queue.assign(decision=queue["item_id"].map(references)).to_csv(sheet, index=False)
        timed("review", "import", "--project", project, sheet)
        minutes, labels = run()
        rounds.append(labels)
        reviewed, longest = reviewed + list(queue["item_id"]), max(longest, minutes)

    hits = pd.concat([labels["hit"] for labels in rounds], axis=1, ignore_index=True).drop(reviewed).astype(int)
    changes = [hits[number + 1] - hits[number] for number in range(len(rounds) - 1)]
    worse = [is_measurably_more(int((change < 0).sum()), int((change > 0).sum())) for change in changes]
    accuracy = 100 * hits.mean()
    by_round = " ".join(f"{share:.1f}" for share in accuracy)
    checks[f"{name}: {by_round} on {len(hits)} items, after {len(reviewed)} decisions"] = (
        accuracy.iloc[-1] - accuracy[0] >= 5
    )
    checks[f"{name}: no round is measurably worse"] = not any(worse)
    checks[f"{name}: a run that learns takes up to {60 * (longest - idle):.0f} s more"] = longest - idle < 1
    for moment, labels in (("first", start), ("last", rounds[-1])):
        accepted = labels.drop(reviewed).query("not needs_review")
        print(f"{name}, at {moment}: {len(accepted)} of those are accepted, {accepted['hit'].mean():.1%} of them right")


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("catalogs", nargs="*", default=list(CATALOGS), help="default: all")
    arguments, checks = parser.parse_args(), Checks()
    with workspace(arguments.keep) as work:
        for name in arguments.catalogs:
            file, kind, framework = CATALOGS[name]
            rows, project = pd.read_csv(arguments.data / file, dtype=str), work / name
            project.mkdir()
            rows.filter(["id", "title", "text", "grade", "unit"]).to_csv(project / "catalog.csv", index=False)
            taxonomy = f"[taxonomy]\nframework = '{arguments.data / framework}'\n" if framework else ""
            source = f'[[sources]]\nname = "catalog"\npath = "catalog.csv"\nkind = "{kind}"\n'
            (project / "mathtag.toml").write_text(taxonomy + source)
            play(project, rows, name, checks)
    return verdict(checks)


if __name__ == "__main__":
    sys.exit(main())
