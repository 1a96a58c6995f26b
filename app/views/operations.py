"""How plans, backfills, models and sources look to a person."""

from datetime import datetime
from typing import Any

from mathtag.views.terminal import say, shortened, table

Result = dict[str, Any]


def _when(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M}" if moment else ""


def run_plan(plan: Result) -> None:
    columns = ["rows_read", "items", "added", "edited", "removed", "rejects"]
    rows = [[source["source"], *(f"{source[name]:,}" for name in columns)] for source in plan["sources"]]
    table(["source", "rows", *columns[1:]], rows)
    for source in plan["sources"]:
        if source["message"]:
            say(f'Source "{source["source"]}" would keep its last rows. {source["message"]}')
    for name in plan["not_fetched"]:
        say(f'Source "{name}" is counted as last fetched, since asking YouTube would spend quota.')
    if plan["reason_to_train"]:
        say(f"The run would train a model ({plan['reason_to_train']}).")
    if plan["makes_student"]:
        say("It would make the fast profile's student.")
    promoted = plan["texts_if_promoted"]
    say(f"It would label {plan['texts_to_label']:,} texts{f', or {promoted:,} with a new model' if promoted else ''}.")
    if plan["answers_to_score"]:
        say(f"It would score {plan['answers_to_score']:,} answers.")
    say("Nothing was changed.")


def backfill_plan(plan: Result) -> None:
    model = f"model {plan['model_id']}" if plan["model_id"] else "the starter model"
    if plan["profile"] == "fast" and not plan["model_id"]:
        model = "the fast profile's student"
    unusable = f", {plan['unusable']:,} of them unusable" if plan.get("unusable") else ""
    resumes = " It would go on where it stopped." if plan.get("resumes") else ""
    say(f'{plan["rows_read"]:,} rows for "{plan["source"]}"{unusable}.{resumes}')
    say(f"It would label {plan['texts_to_label']:,} texts with {model}. Nothing was changed.")


def backfilled(result: Result) -> None:
    name = result["source"]
    if result.get("already_done"):
        done = f"has these files, from backfill {result['backfill_id']}" if "backfill_id" in result else "is up to date"
        say(f'"{name}" already {done}.')
        if result.get("other_profile"):
            say(f"Their labels are the {result['profile']} profile's. --relabel with --profile changes that.")
        return
    if "backfill_id" in result:
        counts = "{rows_read:,} rows: {items:,} new items, {repeats:,} repeats and {rejects:,} rejects".format(**result)
        say(f'Backfill {result["backfill_id"]} into "{name}" read {counts}.')
    say(f"Labeled {result['texts_labeled']:,} texts with model {result['model_id']}, and published.")
    if result.get("clashing_ids"):
        clash = result["first_clash"]
        say(
            f"{result['clashing_ids']:,} row(s) have an id that another text has, and are in the rejects table; "
            f'such as "{shortened(clash["id"])}" at {clash["location"]} ({clash["reason"].partition(": ")[2]}).'
        )
    if "backfill_id" in result:
        say(f"To take it out again: mathtag backfill --undo {result['backfill_id']}")


def undone(result: Result) -> None:
    if result["was_published"]:
        say(f'The {result["rows_read"]:,} rows of backfill {result["backfill_id"]} have left "{result["source"]}".')
    else:
        say(f'Discarded the unfinished backfill {result["backfill_id"]} into "{result["source"]}".')


def hold(summary: Result) -> None:
    if summary["held"]:
        say("A rollback holds this model, so runs train no other. `mathtag models release` lifts that.")


def training(one: Result) -> None:
    subject = f"Model {one['model_id']} was" if one["model_id"] else "It"
    outcome = {"undecided": "not promoted", "failed": "failed"}.get(one["outcome"], one["outcome"])
    say(f"Training of {_when(one['at'])} UTC ({one['reason']}): {subject} {outcome}. {one['message']}")
    if one["outcome"] in ("undecided", "rejected"):
        say(f"  To use it all the same: mathtag models promote {one['model_id']}")


def models(listing: Result) -> None:
    if not listing["models"]:
        say("No model yet. `mathtag run` trains one.")
        return
    rows = [
        [one["model_id"], one["standing"], _when(one["created_at"]), one["preset"], f"{one['labeled_rows']:,}"]
        for one in listing["models"]
    ]
    table(["model", "standing", "trained (UTC)", "preset", "labeled items"], rows)
    for one in listing["trainings"][-3:]:
        training(one)
    hold(listing)
    if listing["backing_off_until"]:
        say(f"Runs train no other model before {_when(listing['backing_off_until'])} UTC. `mathtag train` does so now.")


def sources(listing: Result) -> None:
    rows = [[one["source"], one["status"], f"{one['items']:,}", _when(one["read_at"])] for one in listing["sources"]]
    table(["source", "status", "items", "last good (UTC)"], rows)
    for one in listing["sources"]:
        if one["message"]:
            say(f"{one['source']}: {one['message']}")
    if listing["backfills"]:
        say()
        rows = [
            [one["backfill_id"], one["source"], one["status"], f"{one['rows_read']:,}", one["model_id"], one["path"]]
            for one in listing["backfills"]
        ]
        table(["backfill", "source", "status", "rows", "model", "files"], rows)


def dropped(result: Result) -> None:
    say(f'The {result["items"]:,} items of "{result["source"]}" have left the tables.')
    if result["must_train"]:
        say("The model has learned from them, so it labels nothing more. `mathtag run` trains a new one.")


def renamed(result: Result) -> None:
    say(f'"{result["former_name"]}" is now "{result["source"]}", with {result["items"]:,} items.')
