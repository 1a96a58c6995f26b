"""The output of `init`, `demo`, `run`, `status`, `ingest`, `label` and `suggest`."""

import shlex
from datetime import UTC, datetime
from pathlib import Path

from mathtag.core.intervals import LEAST_ROWS_TO_TELL
from mathtag.core.words import counted
from mathtag.views import second_opinions
from mathtag.views.evaluation import acceptance, never_accepted, why_none_is_accepted
from mathtag.views.operations import deliveries, hold, training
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


def status(summary: Result, with_accuracy: bool = True) -> None:
    """What came in, what changed, how much is accepted, and what to do next."""
    if not summary["warehouse"]:
        say("{project} has no warehouse yet. `mathtag run` builds one, and `rebuild` restores a deleted one.", summary)
        _last_run(summary)
        _troubles(summary)
        return
    _content(summary)
    say()
    _last_run(summary)
    if summary["model"]:
        _model(summary)
        _accepted(summary, with_accuracy)
    elif any(source["type"] != "answers" for source in summary["sources"]) or not summary["sources"]:
        say("No model yet. `mathtag run` trains one and labels the items.")
    say("Warehouse: {warehouse} (run {run_id})", summary)
    deliveries(summary)
    _troubles(summary)
    if summary["model"] and with_accuracy:
        _next_steps(summary)


def _last_run(summary: Result) -> None:
    run = summary["last_run"] or {}
    if run.get("error"):
        say("The last run, at {started_at} UTC, ended as {outcome}: {error}", run)
    elif run.get("outcome") == "running":
        say("`mathtag {command}` has been running since {started_at} UTC.", run)
    elif run.get("labels_changed") is not None:
        say("The last run added {items_added:item}, removed {items_removed} and changed {labels_changed:label}.", run)


def _troubles(summary: Result) -> None:
    for alert in summary["alerts"]:
        if alert["event"].startswith(("source_stale", "second_opinion", "destination")):
            say(alert["message"])
    for backfill in summary["backfills"]:
        if backfill["status"] == "unfinished":
            say('Backfill {backfill_id} into "{source}" is unfinished. Repeat its command to resume it.', backfill)


def _model(summary: Result) -> None:
    card = summary["model"]
    counts = {
        "labeled item": sum(classifier["examples"]["user"] for classifier in card["classifiers"].values()),
        "search result or second opinion/search results and second opinions": sum(
            classifier["examples"]["weak"] for classifier in card["classifiers"].values()
        ),
        "decision": card.get("corrections", 0),
    }
    own = [counted(count, noun) for noun, count in counts.items() if count]
    untaught = "your standards' statements" if summary["own_framework"] else "the built-in data"
    say(f"Model {summary['model_id']} has learned from {' and '.join(own) or f'{untaught} alone'}.")
    if summary["changed_by_decisions"] is not None:
        say("What it learned from the decisions changed the labels of {changed_by_decisions:unreviewed item}.", summary)
    fast = [source for source in summary["sources"] if source.get("profile") == "fast" and not source.get("is_archive")]
    if fast:
        names = ", ".join(f'"{source["source"]}"' for source in fast)
        say(f"Its small, fast copy {summary['student_id']} labels {names}.")
    attempt = summary["training"]
    if attempt and (attempt["comparison"] or attempt["outcome"] != "promoted"):
        training(attempt)
    hold(summary)


def _accepted(summary: Result, with_accuracy: bool) -> None:
    items = sum(source["items"] for source in summary["sources"] if source["type"] != "answers")
    counts = {"items": items, "accepted": items - summary["needs_review"], "open": summary["needs_review"]}
    counts["share"] = counts["accepted"] / max(1, items)
    say("Accepted or reviewed: {accepted} of {items:item} ({share:.0%}). Still to review: {open}.", counts)
    if counts["accepted"]:
        say(acceptance(summary))
    second_opinions.asked(summary["second_opinion"])
    if summary["needs_review"]:
        why_none_is_accepted(summary)
    for model, evaluations in (("model", summary["evaluations"]), ("fast copy", summary["student_evaluations"])):
        for row in evaluations:
            if with_accuracy and (row["kind"], row["metric"]) == ("all", "acc_at_1_without_overlap"):
                measured = "On {n:labeled item} that it has not learned, the " + model + "'s first label is right"
                if row["n"] < LEAST_ROWS_TO_TELL:
                    say(measured + f" for {round(row['value'] * row['n'])}. That is too few to tell.", row)
                else:
                    say(measured + " {value:.0%} of the time (likely {low:.0%} to {high:.0%}).", row)


def _next_steps(summary: Result) -> None:
    steps = [("report", "see the coverage and the changes")]
    if summary["needs_review"]:
        steps.append(("review export", "get a workbook of the labels most worth checking"))
    if summary["evaluations"] or summary["student_evaluations"]:
        steps.append(("evaluate", "see where the model goes wrong"))
    else:
        steps.append(("review export --sample 100", "measure the accuracy, which is not known yet"))
    if summary["unlearned_labels"]:
        steps.append(("train", f"train on the {counted(summary['unlearned_labels'], 'new labeled item')}"))
    say("\nNext:", bold=True)
    for command, purpose in steps:
        say(f"  mathtag {command:27} {purpose}")


def demo(summary: Result, folder: str) -> None:
    status(summary, with_accuracy=False)
    say("The samples, their labels and the standards pages are model-written, and easier than real content.")
    say("\nTry next:", bold=True)
    say(f'  mathtag suggest "Find the slope through (1, 2) and (3, 8)" --project {folder}')
    say(f'  mathtag query "select text, code, probability from labeled_items limit 5" --project {folder}')
    say(f"  mathtag report --project {folder}")
    say("  mathtag init my-project")


def ingest(summary: Result) -> None:
    _content(summary)
    say(f"Standards: {_origins(summary['standards'])}. Prerequisite links: {_origins(summary['prerequisites'])}.")
    say("The items fall into {families:template family/template families}.", summary)
    if summary["leftover_phrases"]:
        columns = "source", "families", ("share", "{share:.1%}"), ("phrase", "{phrase:.220}")
        table(summary["leftover_phrases"], *columns, title="Frequent phrases")
        say("If one is boilerplate and says nothing about the math, add it to cleaning.phrases in mathtag.toml.")
    if summary["published"]:
        say("\nThe items and rejects are in the warehouse. `mathtag run` trains a model and labels them.")
    else:
        say("\nThe warehouse is unchanged. `mathtag run` labels these items and publishes them.")


def labeled_file(result: Result) -> None:
    say("Wrote {rows:row} to {out}. Labeled: {labeled}. Of those, to review: {needs_review}.", result)
    if result["needs_review"] < result["labeled"]:
        say(acceptance(result))
    if result["flagged"]:
        say("Not math, in another language or with an unread formula: {flagged}. See the column review_reason.", result)
    second_opinions.asked(result["second_opinion"])
    why_none_is_accepted(result)
    if result["rejected"]:
        say("{rejected} could not be labeled; the reject_reason column says why.", result)
    if result["first_clash"]:
        example = fill('"{id:.220}" at {locations[0]} and {locations[1]}', result["first_clash"])
        say(f"Ids with more than one text: {result['clashing_ids']:,}, such as {example}. Each has its own labels.")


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
    if result["review_reason"] == "unsure" and result["own_framework"] and never_accepted(result):
        say("It needs review, however likely it looks: the accuracy on this framework has not been measured yet.")
    elif result["needs_review"]:
        say(_REVIEW_REASONS[result["review_reason"]])


def proposed_crosswalk(result: Result) -> None:
    say("Wrote {out}: {links:proposed link} from {standards:standard} to {other}.", result)
    say("A standard gets links even if nothing matches it. Delete the wrong rows, then set taxonomy.crosswalk.")


def _content(summary: Result) -> None:
    counts = "rows_read", "items", "repeats", "rejects", ("with reference labels", "{labeled}")
    table(summary["sources"], "source", *counts)
    for source in summary["sources"]:
        _source_notes(source)
    for reject in summary["rejects"][:MAX_SHOWN]:
        say("Rejected {rows}: {reason} (see {example})", reject)
    if summary["unusable_label_count"]:
        say(
            "Left out {unusable_label_count:label} naming no standard; the table unusable_labels has all, such as:",
            summary,
        )
    for label in summary["unusable_labels"][:MAX_SHOWN]:
        say('  "{label:.220}" on {rows:item}: {reason} (see {example})', label)


def _source_notes(source: Result) -> None:
    if source["message"]:
        state = _STATES[source["status"]] if source["rows_read"] else "has no rows"
        say(f'Source "{source["source"]}" {state}. {source["message"]}')
    if source["rows_read"] and source["expires_at"] and source["expires_at"] < datetime.now(UTC):
        say('Source "{source}" has YouTube data too old to keep. `mathtag run` refreshes or removes it.', source)
    if source["type"] == "answers":
        say('"{source}" has answers, whose scores are in the table answer_scores.', source)
    if source["with_images"]:
        say('"{source}" has {with_images:item} with an image, which the model cannot see.', source)


def _origins(counts: dict[str, int]) -> str:
    places = [f"{count} built in" if name == "builtin" else f"{count} from {name}" for name, count in counts.items()]
    return ", ".join(places) or "none"
