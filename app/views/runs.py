"""How each command's result looks to a person."""

import shlex
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mathtag.views import operations as operation_views
from mathtag.views.evaluation import accuracy, borrowed_calibration, review_rule
from mathtag.views.terminal import say, shortened, table

Result = dict[str, Any]

MOST_SHOWN = 5
_STATES = {
    "failed": "failed, and keeps its last good rows",
    "incomplete": "is not whole yet",
    "retired": "keeps its rows",
}
_DOUBTS = {
    "unsure": "The model is unsure of this one.",
    "not_math": "This does not look like math, so it needs review.",
    "not_english": "This does not look like English, the only language that the model reads, so it needs review.",
}


def init(folder: Path) -> None:
    say(f"Made {folder / 'mathtag.toml'}. Add a [[sources]] block to it, then:")
    say(f"  mathtag run --project {shlex.quote(str(folder))}")


def status(summary: Result) -> None:
    if not summary["warehouse"]:
        say(f"{summary['project']} has no warehouse yet. `mathtag run` builds one, and `rebuild` a deleted one.")
    else:
        _content(summary)
        say()
        if summary["model"]:
            _model(summary)
            say()
            _accuracy(summary)
            say()
            items = sum(source["items"] for source in _labeled(summary))
            say(f"{summary['needs_review']:,} of {items:,} items need review ({review_rule(summary)}).")
            borrowed_calibration(summary)
        elif _labeled(summary) or not summary["sources"]:
            say("No model yet. `mathtag run` trains one and labels the items.")
        say(f"Warehouse: {summary['warehouse']} (run {summary['run_id']})")
    _operations(summary)


def _labeled(summary: Result) -> list[Result]:
    return [source for source in summary["sources"] if source["type"] != "answers"]


def _accuracy(summary: Result) -> None:
    nightly = [source for source in _labeled(summary) if not source.get("is_archive")]
    fast = [f'"{source["source"]}"' for source in nightly if source.get("profile") == "fast"]
    if not fast or len(fast) < len(nightly):
        accuracy(summary | {"split": "test"})
    if fast:
        say(f"Its student {summary['student_id']} labels {', '.join(fast)} (the fast profile).")
        accuracy(summary | {"split": "test", "evaluations": summary["student_evaluations"]})


def _operations(summary: Result) -> None:
    if run := summary["last_run"]:
        started = f"{run['started_at']:%Y-%m-%d %H:%M} UTC"
        if run["error"]:
            say(f"The last run, at {started}, ended as {run['outcome']}: {run['error']}")
        elif run["outcome"] == "running":
            say(f"`mathtag {run['command']}` has been running since {started}.")
        elif run["labels_changed"] is not None:
            changes = "added {items_added:,} items, removed {items_removed:,}, and changed {labels_changed:,} labels"
            say(f"The last run {changes.format(**run)}.")
    for alert in summary["alerts"]:
        if alert["event"] == "source_stale":
            say(alert["message"])
    for one in summary["backfills"]:
        if one["status"] == "unfinished":
            say(f'Backfill {one["backfill_id"]} into "{one["source"]}" is unfinished. Its command resumes it.')


def demo(summary: Result, folder: str) -> None:
    status(summary)
    say("The samples, their labels and the standards pages are model-written, and easier than real content.")
    say()
    say("Try next:", bold=True)
    say(f'  mathtag suggest "Find the slope through (1, 2) and (3, 8)" --project {folder}')
    say(f'  mathtag query "select text, code, probability from labeled_items limit 5" --project {folder}')
    say(f"  mathtag report --project {folder}")
    say("  mathtag init my-project")


def ingest(summary: Result) -> None:
    _content(summary)
    say(f"The items fall into {summary['families']:,} template families.")
    if phrases := summary["leftover_phrases"]:
        say()
        rows = [
            [row["source"], f"{row['families']:,}", f"{row['share']:.1%}", shortened(row["phrase"])] for row in phrases
        ]
        table(["source", "families", "share", "frequent phrase"], rows)
        say("If one is boilerplate and says nothing about the math, add it to cleaning.phrases in mathtag.toml.")
    say()
    columns = ["corpus", "labels", "texts", "tokens", "train", "validation", "test"]
    table(columns, [[row["corpus"], *(f"{row[name]:,}" for name in columns[1:])] for row in summary["corpora"]])
    say()
    if summary["published"]:
        say("The items and rejects are in the warehouse. `mathtag run` trains a model and labels them.")
    else:
        say("The warehouse is unchanged. `mathtag run` labels these items and publishes them.")


def labeled_file(result: Result) -> None:
    say(
        f"Wrote {result['rows']:,} rows to {result['out']}: {result['labeled']:,} labeled, of which "
        f"{result['needs_review']:,} need review ({review_rule(result)})."
    )
    if result["flagged"]:
        say(f"{result['flagged']:,} of those do not look like math in English; see the review_reason column.")
    borrowed_calibration(result)
    if result["rejected"]:
        say(f"{result['rejected']:,} could not be labeled; the reject_reason column says why.")
    if clash := result["first_clash"]:
        say(
            f'{result["clashing_ids"]:,} id(s) have more than one text, such as "{shortened(clash["id"])}" at '
            f"{' and '.join(clash['locations'])}. Each of those rows has its own labels."
        )


def suggestions(result: Result) -> None:
    rows = [[row["code"], f"{row['probability']:.0%}", shortened(row["description"])] for row in result["suggestions"]]
    table(["code", "probability", "standard"], rows)
    if result["needs_review"]:
        say(_DOUBTS[result["review_reason"]])
    borrowed_calibration(result)


def _content(summary: Result) -> None:
    columns = ["rows_read", "items", "repeats", "rejects", "labeled"]
    rows = [[source["source"], *(f"{source[name]:,}" for name in columns)] for source in summary["sources"]]
    table(["source", "rows read", "items", "repeats", "rejects", "with reference labels"], rows)
    for source in summary["sources"]:
        _source_notes(source)
    for reject in summary["rejects"][:MOST_SHOWN]:
        say(f"Rejected {reject['rows']:,}: {reject['reason']} (see {reject['example']})")
    if count := summary["unusable_label_count"]:
        say(f"Left out {count:,} label(s) that name no standard; the unusable_labels table has them all:")
        for label in summary["unusable_labels"][:MOST_SHOWN]:
            written = shortened(label["label"])
            say(f'  "{written}" on {label["rows"]:,} item(s): {label["reason"]} (see {label["example"]})')
    say(f"Standards: {_origins(summary['standards'])}. Prerequisite links: {_origins(summary['prerequisites'])}.")


def _source_notes(source: Result) -> None:
    name = source["source"]
    if source["message"]:
        state = _STATES[source["status"]]
        say(f'Source "{name}" {state if source["rows_read"] else "has no rows"}. {source["message"]}')
    if source["rows_read"] and source["expires_at"] and source["expires_at"] < datetime.now(UTC):
        say(f'Source "{name}" has YouTube data that is too old to keep. `mathtag run` refreshes or removes it.')
    if source["type"] == "answers":
        say(f'"{name}" has answers, whose scores are in the table answer_scores.')
    if source["with_images"]:
        say(f'{source["with_images"]:,} item(s) of "{name}" depend on an image, which the model cannot see.')


def _origins(counts: dict[str, int]) -> str:
    return ", ".join(f"{n} {'built in' if origin == 'builtin' else f'from {origin}'}" for origin, n in counts.items())


def _model(summary: Result) -> None:
    from mathtag.model.card_text import tapt_sentence

    card = summary["model"]
    learned = sum(report["examples"]["user"] for report in card["classifiers"].values())
    data = f"{learned:,} of your labeled items" if learned else "the built-in data alone"
    if weak := sum(report["examples"]["weak"] for report in card["classifiers"].values()):
        data = f"{data if learned else 'the built-in data'} and {weak:,} weakly labeled videos"
    say(f"Model {card['model_id']}: {card['recipe']['preset']} preset, trained on {data}.")
    for report in card["classifiers"].values():
        if report["tapt"]:
            say(tapt_sentence(report["tapt"]))
    if card["recipe"]["tapt_sees_held_out"] and card["recipe"]["tapt_steps"]:
        say("As in the paper, TAPT read the test texts too.")
    if (training := summary["training"]) and (training["comparison"] or training["outcome"] != "promoted"):
        operation_views.training(training)
    operation_views.hold(summary)
    if summary["unlearned_labels"]:
        say(f"{summary['unlearned_labels']:,} more labeled items have come since. `mathtag train` learns from them.")
