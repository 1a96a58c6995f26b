"""The output of `init`, `demo`, `run`, `status`, `ingest`, `label` and `suggest`."""

import shlex
from datetime import UTC, datetime
from pathlib import Path

from mathtag.model.card_text import tapt_sentence
from mathtag.views import second_opinions
from mathtag.views.evaluation import accuracy, calibration_notes, review_rule
from mathtag.views.operations import hold, training
from mathtag.views.terminal import Result, fill, say, table

MAX_SHOWN = 5
_STATES = {
    "failed": "failed, and keeps its last good rows",
    "incomplete": "is not whole yet",
    "retired": "keeps its rows",
}
_REVIEW_REASONS = {
    "unsure": "The model is unsure of this one.",
    "not_math": "This does not look like math, so it needs review.",
    "unread_formula": "A formula in this could not be read, so it needs review.",
    "not_english": "This is not in a language that the model reads, so it needs review. See train.languages.",
}


def init(folder: Path) -> None:
    say(f"Made {folder / 'mathtag.toml'}. Add a [[sources]] block to it, then:")
    say(f"  mathtag run --project {shlex.quote(str(folder))}")


def status(summary: Result) -> None:
    if summary["warehouse"]:
        _content(summary)
        _labels(summary)
        say("Warehouse: {warehouse} (run {run_id})", summary)
    else:
        say("{project} has no warehouse yet. `mathtag run` builds one, and `rebuild` restores a deleted one.", summary)
    run = summary["last_run"] or {}
    if run.get("error"):
        say("The last run, at {started_at} UTC, ended as {outcome}: {error}", run)
    elif run.get("outcome") == "running":
        say("`mathtag {command}` has been running since {started_at} UTC.", run)
    elif run.get("labels_changed") is not None:
        say("The last run added {items_added} items, removed {items_removed}, changed {labels_changed} labels.", run)
    for delivery in summary["destinations"]:
        if not delivery["error"]:
            say('Table "{table}" in {database}: {inserted} rows added, {updated} changed, {deleted} removed.', delivery)
    for alert in summary["alerts"]:
        if alert["event"].startswith(("source_stale", "second_opinion", "destination")):
            say(alert["message"])
    for backfill in summary["backfills"]:
        if backfill["status"] == "unfinished":
            say('Backfill {backfill_id} into "{source}" is unfinished. Repeat its command to resume it.', backfill)


def _labels(summary: Result) -> None:
    say()
    sources = [source for source in summary["sources"] if source["type"] != "answers"]
    if not summary["model"]:
        if sources or not summary["sources"]:
            say("No model yet. `mathtag run` trains one and labels the items.")
        return
    _model(summary)
    say()
    nightly = [source for source in sources if not source.get("is_archive")]
    fast = [f'"{source["source"]}"' for source in nightly if source.get("profile") == "fast"]
    if not fast or len(fast) < len(nightly):
        accuracy(summary | {"split": "test"})
    if fast:
        say(f"The distilled model {summary['student_id']} labels {', '.join(fast)} (the fast profile).")
        accuracy(summary | {"split": "test", "evaluations": summary["student_evaluations"]})
    items = sum(source["items"] for source in sources)
    say(f"\n{summary['needs_review']:,} of {items:,} items need review ({review_rule(summary)}).")
    second_opinions.asked(summary["second_opinion"])
    calibration_notes(summary)


def _model(summary: Result) -> None:
    recipe = summary["model"]["recipe"]
    classifiers = summary["model"]["classifiers"].values()
    labeled = sum(classifier["examples"]["user"] for classifier in classifiers)
    weak = sum(classifier["examples"]["weak"] for classifier in classifiers)
    data = f"{labeled:,} of your labeled items" if labeled else "the built-in data"
    others = f" and {weak:,} items labeled by a search or a second opinion" if weak else ""
    say(f"Model {summary['model_id']}: {recipe['preset']} preset, trained on {data}{others}.")
    for classifier in classifiers:
        if classifier["tapt"]:
            say(tapt_sentence(classifier["tapt"]))
    if recipe["tapt_sees_held_out"] and recipe["tapt_steps"]:
        say("As in the paper, TAPT read the test texts too.")
    attempt = summary["training"]
    if attempt and (attempt["comparison"] or attempt["outcome"] != "promoted"):
        training(attempt)
    hold(summary)
    if summary["unlearned_labels"]:
        say("{unlearned_labels} more labeled items have come since. `mathtag train` learns from them.", summary)


def demo(summary: Result, folder: str) -> None:
    status(summary)
    say("The samples, their labels and the standards pages are model-written, and easier than real content.")
    say("\nTry next:", bold=True)
    say(f'  mathtag suggest "Find the slope through (1, 2) and (3, 8)" --project {folder}')
    say(f'  mathtag query "select text, code, probability from labeled_items limit 5" --project {folder}')
    say(f"  mathtag report --project {folder}")
    say("  mathtag init my-project")


def ingest(summary: Result) -> None:
    _content(summary)
    say("The items fall into {families} template families.", summary)
    if summary["leftover_phrases"]:
        columns = "source", "families", ("share", "{share:.1%}"), ("phrase", "{phrase:.220}")
        table(summary["leftover_phrases"], *columns, title="Frequent phrases")
        say("If one is boilerplate and says nothing about the math, add it to cleaning.phrases in mathtag.toml.")
    table(summary["corpora"], "corpus", "labels", "texts", "tokens", "train", "validation", "test", title="Corpora")
    if summary["published"]:
        say("\nThe items and rejects are in the warehouse. `mathtag run` trains a model and labels them.")
    else:
        say("\nThe warehouse is unchanged. `mathtag run` labels these items and publishes them.")


def labeled_file(result: Result) -> None:
    counts = fill("Wrote {rows} rows to {out}: {labeled} labeled, of which {needs_review} need review", result)
    say(f"{counts} ({review_rule(result)}).")
    if result["flagged"]:
        say(
            "{flagged} of those are not math, not English or have an unread formula; see the review_reason column.",
            result,
        )
    second_opinions.asked(result["second_opinion"])
    calibration_notes(result)
    if result["rejected"]:
        say("{rejected} could not be labeled; the reject_reason column says why.", result)
    if result["first_clash"]:
        example = fill('"{id:.220}" at {locations[0]} and {locations[1]}', result["first_clash"])
        say(f"{result['clashing_ids']:,} id(s) have more than one text, such as {example}. Each has its own labels.")


def suggestions(result: Result) -> None:
    table(result["suggestions"], "code", ("probability", "{probability:.0%}"), ("standard", "{description:.220}"))
    if result["part_1"]:
        say("The likeliest part is {part_1}: {part_description}", result)
    if result["standards"][1:]:
        say(f"It may teach {' and '.join(result['standards'][1:])} as well.")
    if result["crosswalk_codes"]:
        say("In the other framework: {crosswalk_codes}", result)
    if result["label_origin"] == "second_opinion" or result["reason"]:
        chose = "chose the first" if result["label_origin"] == "second_opinion" else "found that none fits"
        say("{second_opinion[llm]} " + chose + ". {reason}", result)
    if result["needs_review"]:
        say(_REVIEW_REASONS[result["review_reason"]])
    calibration_notes(result)


def proposed_crosswalk(result: Result) -> None:
    say("Wrote {out}: {links} proposed links from {standards} standards to {other}.", result)
    say("A standard gets links even if nothing matches it. Delete the wrong rows, then set taxonomy.crosswalk.")


def _content(summary: Result) -> None:
    counts = "rows_read", "items", "repeats", "rejects", ("with reference labels", "{labeled}")
    table(summary["sources"], "source", *counts)
    for source in summary["sources"]:
        _source_notes(source)
    for reject in summary["rejects"][:MAX_SHOWN]:
        say("Rejected {rows}: {reason} (see {example})", reject)
    if summary["unusable_label_count"]:
        say("Left out {unusable_label_count} label(s) that name no standard; see the table unusable_labels:", summary)
    for label in summary["unusable_labels"][:MAX_SHOWN]:
        say('  "{label:.220}" on {rows} item(s): {reason} (see {example})', label)
    say(f"Standards: {_origins(summary['standards'])}. Prerequisite links: {_origins(summary['prerequisites'])}.")


def _source_notes(source: Result) -> None:
    if source["message"]:
        state = _STATES[source["status"]] if source["rows_read"] else "has no rows"
        say(f'Source "{source["source"]}" {state}. {source["message"]}')
    if source["rows_read"] and source["expires_at"] and source["expires_at"] < datetime.now(UTC):
        say('Source "{source}" has YouTube data too old to keep. `mathtag run` refreshes or removes it.', source)
    if source["type"] == "answers":
        say('"{source}" has answers, whose scores are in the table answer_scores.', source)
    if source["with_images"]:
        say('{with_images} item(s) of "{source}" depend on an image, which the model cannot see.', source)


def _origins(counts: dict[str, int]) -> str:
    places = [f"{count} built in" if name == "builtin" else f"{count} from {name}" for name, count in counts.items()]
    return ", ".join(places) or "none"
