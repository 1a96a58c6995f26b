"""How a study looks to a person."""

from typing import Any

from mathtag.views.analysis import unusable_rows
from mathtag.views.terminal import say, table

Result = dict[str, Any]


def plan(result: Result) -> None:
    rows = [[one["method"], one["jobs"], f"{one['seconds'] / 60:,.1f}"] for one in result["methods"]]
    if rows:
        table(["method", "jobs", "minutes"], rows)
        say()
    say(f"{result['sentence']} Nothing was changed.")


def study(result: Result) -> None:
    say(f"Experiment {result['experiment_id']}", bold=True)
    if result["budget"] == "smoke":
        say("The smoke budget shows that each method runs. It trains too little to rank them: use --budget small.")
    _tables(result)
    say()
    say("The table experiment_results has every cell, and `mathtag report` has these tables.")


def _tables(result: Result) -> None:
    for one in result["tables"]:
        say()
        say(one["title"], bold=True)
        table(one["header"], one["rows"])
        for note in one["notes"]:
            say(note)


def sheet(result: Result) -> None:
    if not result["rows"]:
        say(f"No miss of {result['method']} has a label near enough to rate, so no file was written.")
        return
    say(f"Wrote {result['rows']:,} missed labels of {result['method']} to {result['out']}.")
    say("Give each rater a copy under their name. In the rating column, 1 is no fit to the text, and 5 a full one.")
    say("Then: mathtag experiment import-ratings FILE...")


def rated(result: Result) -> None:
    counts = "{rows:,} rows: {imported:,} new ratings, {unchanged:,} already there".format(**result)
    say(f"Read {counts}, {len(result['unusable']):,} unusable.")
    for rater, count in result["replaced"].items():
        say(f'{count:,} replace earlier scores of "{rater}". Another rater needs another name, in the column rater.')
    unusable_rows(result["unusable"])
    _tables(result)
