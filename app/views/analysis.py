"""The output of `query`, `export`, `report` and `review`."""

import shlex

from mathtag.views.terminal import Result, say, table

MAX_UNUSABLE_SHOWN = 30


def examples(listing: Result) -> None:
    table(listing["examples"], "name", "parameters", "answers")
    say("\nFor example: mathtag query content_for_standard --param code=5.NF.A.1")


def written(result: Result) -> None:
    say("Wrote {rows} rows to {out}.", result)


def exported(result: Result) -> None:
    if result["since"]:
        say("Wrote {out}: {added} items added, {changed} changed and {removed} removed.", result)
        for name in result["whole_sources"]:
            say(f'"{name}" is new, or an archive that has grown or been relabeled, so all its items count as added.')
    else:
        say("Wrote {added} items to {out}.", result)
    say("For the changes after this: mathtag export --since {run_id}", result)


def reported(result: Result) -> None:
    say(f"Wrote {result['out']} ({result['bytes'] / 1000:,.0f} kB). It opens in any browser, without a connection.")


def sheet(result: Result) -> None:
    if not result["rows"]:
        say("There is nothing to review, so no file was written.")
        return
    order = f"drawn at random (seed {result['seed']})" if result["sample"] else "the most useful first"
    say(f"Wrote {result['rows']:,} items to {result['out']}, {order}.")
    say("In the decision column, write 1, 2 or 3 for a candidate, a code, several with semicolons, or none.")
    if result["sample"]:
        say("Go through them in order. Skip an item only if you agree with its earlier_review.")
    say(f"Then: mathtag review import {shlex.quote(result['out'])}")


def unusable_rows(rows: list[Result]) -> None:
    for row in rows[:MAX_UNUSABLE_SHOWN]:
        say("  {location}: {reason}", row)
    if rows:
        more = " --json lists them all." if len(rows) > MAX_UNUSABLE_SHOWN else ""
        say(f"Correct those rows, and import the same file again.{more}")


def imported(result: Result) -> None:
    counts = "{imported} new decisions, {unchanged} already there, {blank} left empty"
    say(f"Read {result['rows']:,} rows: {counts}, {len(result['unusable']):,} unusable.", result)
    unusable_rows(result["unusable"])
    if result["not_counting"]:
        say("{not_counting} are about a text that has since changed or gone. They are kept, but do not count.", result)
        say("`mathtag review export` offers the new texts first.")
    say("They are in the tables now." if result["imported"] else "Nothing was changed.")
    accuracy = ("Acc@1 (95% interval)", "{acc_at_1:.0%} ({low:.0%}-{high:.0%})"), ("Acc@3", "{acc_at_3:.0%}")
    table(result["sample_accuracy"], "source", ("rows", "{held_out}"), *accuracy, title="Accuracy on random samples")
