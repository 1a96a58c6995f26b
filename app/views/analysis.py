"""How exports, the report and reviews look to a person."""

import shlex
from typing import Any

from mathtag.views.terminal import say, table

Result = dict[str, Any]

MOST_UNUSABLE_SHOWN = 30


def examples(listing: Result) -> None:
    rows = [[one["name"], " ".join(one["parameters"]), one["answers"]] for one in listing["examples"]]
    table(["name", "parameters", "answers"], rows)
    say()
    say("For example: mathtag query content_for_standard --param code=5.NF.A.1")


def written(result: Result) -> None:
    say(f"Wrote {result['rows']:,} rows to {result['out']}.")


def exported(result: Result) -> None:
    if result["since"]:
        say("Wrote {out}: {added:,} items added, {changed:,} changed and {removed:,} removed.".format(**result))
        for name in result["whole_sources"]:
            say(
                f'"{name}" is new, or an archive that has grown or been relabeled, so all its items are there as added.'
            )
    else:
        say(f"Wrote {result['added']:,} items to {result['out']}.")
    say(f"For the changes after this: mathtag export --since {result['run_id']}")


def reported(result: Result) -> None:
    say(f"Wrote {result['out']} ({result['bytes'] / 1000:,.0f} kB). It opens in any browser, without a connection.")


def sheet(result: Result) -> None:
    if not result["rows"]:
        say("There is nothing to review, so no file was written.")
        return
    drawn = f"drawn at random (seed {result['seed']})" if result["sample"] else "the most useful first"
    say(f"Wrote {result['rows']:,} items to {result['out']}, {drawn}.")
    say("In the decision column, write 1, 2 or 3 for a candidate, a code, several with semicolons, or none.")
    if result["sample"]:
        say("Go through them in order and skip none but those with an earlier_review that you agree with.")
    say(f"Then: mathtag review import {shlex.quote(result['out'])}")


def unusable_rows(rows: list[Result]) -> None:
    for row in rows[:MOST_UNUSABLE_SHOWN]:
        say(f"  {row['location']}: {row['reason']}")
    if rows:
        more = " --json lists them all." if len(rows) > MOST_UNUSABLE_SHOWN else ""
        say(f"Mend those rows, and import the same file again.{more}")


def imported(result: Result) -> None:
    counts = "{rows:,} rows: {imported:,} new decisions, {unchanged:,} already there, {blank:,} left empty"
    say(f"Read {counts.format(**result)}, {len(result['unusable']):,} unusable.")
    unusable_rows(result["unusable"])
    if result["not_counting"]:
        say(
            f"{result['not_counting']:,} are about a text that has changed or gone since. They are kept, but do not "
            "count; `mathtag review export` offers the new texts first."
        )
    say("They are in the tables now." if result["imported"] else "Nothing was changed.")
    if samples := result["sample_accuracy"]:
        say()
        rows = [
            [
                one["source"],
                f"{one['held_out']:,}",
                f"{one['acc_at_1']:.0%} ({100 * one['low']:.0f}-{100 * one['high']:.0f})",
                f"{one['acc_at_3']:.0%}",
            ]
            for one in samples
        ]
        table(["random samples", "rows", "Acc@1 (95% interval)", "Acc@3"], rows)
