"""The output of `experiment` and its subcommands."""

from mathtag.views.analysis import unusable_rows
from mathtag.views.terminal import Result, grid, say, table


def plan(result: Result) -> None:
    methods = [method | {"minutes": method["seconds"] / 60} for method in result["methods"]]
    table(methods, "method", "jobs", ("minutes", "{minutes:,.1f}"))
    say("{sentence} Nothing was changed.", result)


def study(result: Result) -> None:
    say("Experiment {experiment_id}", result, bold=True)
    if result["budget"] == "smoke":
        say("The smoke budget shows that each method runs. It trains too little to rank them: use --budget small.")
    _tables(result)
    say("\nThe table experiment_results has every cell, and `mathtag report` has these tables.")


def _tables(result: Result) -> None:
    for finding in result["tables"]:
        grid(finding["header"], finding["rows"], finding["title"])
        for note in finding["notes"]:
            say(note)


def sheet(result: Result) -> None:
    if not result["rows"]:
        say("No wrong label of {method} is near enough to its reference to rate, so no file was written.", result)
        return
    say("Wrote {rows} missed labels of {method} to {out}.", result)
    say("Give each rater a copy under their name. They rate how well a standard fits its text, from 1 to 5.")
    say("Then: mathtag experiment import-ratings FILE...")


def rated(result: Result) -> None:
    counts = "{imported} new ratings, {unchanged} already there"
    say(f"Read {result['rows']:,} rows: {counts}, {len(result['unusable']):,} unusable.", result)
    for rater, count in result["replaced"].items():
        say(f'{count:,} replace earlier scores of "{rater}". Another rater needs another name, in the column rater.')
    unusable_rows(result["unusable"])
    _tables(result)
