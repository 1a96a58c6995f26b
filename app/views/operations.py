"""The output of dry runs, `backfill`, `models` and `sources`."""

import shlex
from typing import Any

from mathtag.views import second_opinions
from mathtag.views.terminal import Result, say, table


def run_plan(plan: Result) -> None:
    table(plan["sources"], "source", ("rows", "{rows_read}"), "items", "added", "edited", "removed", "rejects")
    for source in plan["sources"]:
        if source["message"]:
            say('Source "{source}" would keep its last rows. {message}', source)
    for name in plan["not_fetched"]:
        say(f'Source "{name}" is counted as last fetched, since asking YouTube would spend quota.')
    if plan["reason_to_train"]:
        say("The run would train a model ({reason_to_train}).", plan)
    if plan["decisions_to_learn"]:
        say("It would learn from {decisions_to_learn:new decision}, and so label every text again.", plan)
    if plan["makes_student"]:
        say("It would distill the model, to label faster.")
    if_promoted = ", or {texts_if_promoted} with a new model" if plan["texts_if_promoted"] else ""
    say("It would label {texts_to_label:text}" + if_promoted + ".", plan)
    if plan["answers_to_score"]:
        say("It would score {answers_to_score:answer}.", plan)
    second_opinions.plan(plan["second_opinion"])
    say("Nothing was changed.")


def backfill_plan(plan: Result) -> None:
    unusable = f", {plan['unusable']:,} of them unusable" if plan.get("unusable") else ""
    resumes = " It would go on where it stopped." if plan.get("resumes") else ""
    say('{rows_read:row} for "{source}"' + f"{unusable}.{resumes}", plan)
    new_model = "the starter model" if plan["profile"] == "accurate" else "a distilled model"
    model = f"model {plan['model_id']}" if plan["model_id"] else new_model
    say("It would label {texts_to_label:text} with " + f"{model}.", plan)
    second_opinions.plan(plan["second_opinion"])
    say("Nothing was changed.")


def backfilled(result: Result) -> None:
    """Print the result of a backfill, or of a relabeling, which has no `backfill_id`."""
    if result.get("already_done"):
        state = "has these files, from backfill {backfill_id}." if "backfill_id" in result else "is up to date."
        say('"{source}" already ' + state, result)
        if result.get("other_profile"):
            say("They were labeled with the {profile} profile. --relabel with --profile changes that.", result)
        second_opinions.asked(result["second_opinion"])
        return
    if "backfill_id" in result:
        counts = "{rows_read:row}: {items:new item}, {repeats:repeat} and {rejects:reject}."
        say('Backfill {backfill_id} into "{source}" read ' + counts, result)
    say("Labeled {texts_labeled:text} with model {model_id}, and published.", result)
    second_opinions.asked(result["second_opinion"])
    if result.get("clashing_ids"):
        say("The rejects table has {clashing_ids:row} with an id that another text has.", result)
        say('For example, "{id:.220}" at {location} ({reason}).', result["first_clash"])
    if "backfill_id" in result:
        say("To take it out again: mathtag backfill --undo {backfill_id}", result)


def undone(result: Result) -> None:
    if result["was_published"]:
        say('Removed the {rows_read:row} of backfill {backfill_id} from "{source}".', result)
    else:
        say('Discarded the unfinished backfill {backfill_id} into "{source}".', result)


def differences(result: Result) -> None:
    say("Model {model_id} would change {moved} of the {items:predicted label} of model {current_id}.", result)
    codes = ("now", "{old_code} {old_probability:.0%}"), ("would be", "{code} {probability:.0%}")
    table(result["farthest"], ("item", "{source} {item_id:.40}"), *codes, ("text", "{text:.70}"), title="Largest moves")
    if result["moved"]:
        say("\nAll of them are in {out}." if result["out"] else "\n--out FILE writes them all.", result)
    if result["model_id"] < result["current_id"]:  # an id starts with its time
        say(
            "Nothing was changed. That model is the older. To go back to it: mathtag models rollback {model_id}", result
        )
    else:
        say("Nothing was changed. To use it: mathtag models promote {model_id}", result)


def exported_model(result: Result) -> None:
    say(f"Wrote model {result['model_id']} to {result['out']} ({result['bytes'] / 1e6:,.0f} MB).")
    say(f"It needs no project or connection: mathtag label FILE --model {shlex.quote(result['out'])} --out labels.csv")


def hold(summary: Result) -> None:
    if summary["held"]:
        say("A rollback holds this model, so runs train no other. `mathtag models release` lifts that.")


def training(attempt: Result) -> None:
    subject = "Model {model_id} was" if attempt["model_id"] else "It"
    outcome = "not promoted" if attempt["outcome"] == "undecided" else attempt["outcome"]
    say("Training of {at} UTC ({reason}): " + f"{subject} {outcome}." + " {message}", attempt)
    if attempt["outcome"] in ("undecided", "rejected"):
        say("  To see what it would change: mathtag models diff {model_id}", attempt)
        say("  To use it anyway: mathtag models promote {model_id}", attempt)


def models(listing: Result) -> None:
    if not listing["models"]:
        say("No model yet. `mathtag run` trains one.")
        return
    trained = ("trained (UTC)", "{created_at}"), "preset", ("labeled items", "{labeled_rows}")
    measured = ("decisions", "{corrections}"), ("first label right", "{acc_at_1:.1%}"), ("of rows", "{measured_rows}")
    table(listing["models"], ("model", "{model_id}"), "standing", *trained, *measured)
    for attempt in listing["trainings"][-3:]:
        training(attempt)
    hold(listing)
    if listing["backing_off_until"]:
        say("Runs train no other model before {backing_off_until} UTC. `mathtag train` trains one now.", listing)


def sources(listing: Result) -> None:
    table(listing["sources"], "source", "status", "items", ("last good (UTC)", "{read_at}"))
    for source in listing["sources"]:
        if source["message"]:
            say("{source}: {message}", source)
    content = ("rows", "{rows_read}"), ("model", "{model_id}"), ("files", "{path}")
    table(listing["backfills"], ("backfill", "{backfill_id}"), "source", "status", *content, title="Backfills")


def dropped(result: Result) -> None:
    say('Removed the {items:item} of "{source}" from the tables.', result)
    if result["must_train"]:
        say("The model has learned from them, so it labels nothing more. `mathtag run` trains a new one.")


def renamed(result: Result) -> None:
    say('"{former_name}" is now "{source}", with {items:item}.', result)


def serving(facts: dict[str, Any]) -> None:
    say(f"Serving {facts['project']}", bold=True)
    say(f"Prefect's UI: {facts['ui_url']}")
    if facts["password_file"]:
        say(f"Its password: the line in {facts['password_file']}")
    say(f"Deployment:   {facts['deployment']}")
    say(f"Schedule:     {facts['cron']} ({facts['timezone']})")
    for number, time in enumerate(facts["next_runs"]):
        say(f"{'' if number else 'Next runs:':<14}{time:%a %Y-%m-%d %H:%M:%S %Z}")
    say("Stop with Ctrl-C.")


def deliveries(result: Result) -> None:
    """What each destination took. A failure is told where it happens."""
    for delivery in result["destinations"]:
        if not delivery["error"]:
            say('Table "{table}" in {database}: {inserted:row} added, {updated} changed, {deleted} removed.', delivery)
