"""The output of `query`, `export`, `report` and `review`."""

import shlex

from mathtag.views.operations import deliveries
from mathtag.views.terminal import Result, say, table

MAX_UNUSABLE_SHOWN = 30


def examples(listing: Result) -> None:
    table(listing["examples"], "name", "parameters", "answers")
    say("\nFor example: mathtag query content_for_standard --param code=5.NF.A.1")


def written(result: Result) -> None:
    say("Wrote {rows:row} to {out}.", result)


def exported(result: Result) -> None:
    if result["since"]:
        say("Wrote {out}: {added:item} added, {changed} changed and {removed} removed.", result)
        for name in result["whole_sources"]:
            say(f'"{name}" is new, or an archive that has grown or been relabeled, so all its items count as added.')
    else:
        say("Wrote {added:item} to {out}.", result)
    say("For the changes after this: mathtag export --since {run_id}", result)


def reported(result: Result) -> None:
    say(f"Wrote {result['out']} ({result['bytes'] / 1000:,.0f} kB). It opens in any browser, without a connection.")


def sheet(result: Result) -> None:
    if not result["rows"]:
        say("No item is waiting for review there, so no file was written.")
        return
    order = f"drawn at random (seed {result['seed']})" if result["sample"] else "the most useful first"
    say("Wrote {rows:item} to {out}, " + f"{order}.", result)
    if not result["sample"]:
        say("Of the items to review, the queue has one of each family, and leaves out most with a reference label.")
    say("In the decision column, pick a suggested standard, or type a code, several with semicolons, or none.")
    if result["sample"]:
        if result["is_of_part"]:
            say("It measures only this grade or unit, so read the accuracy with the same --grade or --unit.")
        say("Go through them in order. Skip an item only if you agree with its earlier_review.")
    say(f"Then: mathtag review import {shlex.quote(result['out'])}")


def unusable_rows(rows: list[Result]) -> None:
    for row in rows[:MAX_UNUSABLE_SHOWN]:
        say("  {location}: {reason}", row)
    if rows:
        more = " --json lists them all." if len(rows) > MAX_UNUSABLE_SHOWN else ""
        say(f"Those rows were left out. Correct them, and import the same file again.{more}")


def imported(result: Result) -> None:
    counts = "{imported:new decision}, {unchanged} already there, {blank} left empty"
    say(f"Read {{rows:row}}: {counts}, {len(result['unusable']):,} unusable.", result)
    if result["imported"]:
        say("The tables now have the {imported:new decision}, which changed {corrected:label}.", result)
        if result["related"]:
            say("In the same units and families, {related:more label} changed.", result)
        deliveries(result)
        if result["decisions_to_learn"]:
            say("The next `mathtag run` learns from {decisions_to_learn:decision}.", result)
    else:
        say("Nothing was changed.")
    if result["not_counting"]:
        say("Kept, but not counted, since the text has changed or gone: {not_counting:decision}.", result)
        say("`mathtag review export` offers the new texts first.")
    unusable_rows(result["unusable"])
    accuracy = ("Acc@1 (95% interval)", "{acc_at_1:.0%} ({low:.0%}-{high:.0%})"), ("Acc@3", "{acc_at_3:.0%}")
    table(result["sample_accuracy"], "source", ("rows", "{held_out}"), *accuracy, title="Accuracy on random samples")
