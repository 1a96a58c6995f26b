"""The commands that measure labels and correct them."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from mathtag.commands.flags import Commands, Common, Encoding, Force, Narrowing, SheetOut, Since
from mathtag.core.read_settings import source_from_flags
from mathtag.core.records import Profile
from mathtag.tasks.evaluation.accuracy import evaluation_summary
from mathtag.tasks.reporting.report import write_report
from mathtag.tasks.review.choosing import export_sheet
from mathtag.tasks.review.importing import import_sheets
from mathtag.views import analysis as views
from mathtag.views import evaluation as evaluation_views

app = Commands()
review = Commands()
app.add_typer(review, name="review")


@app.command()
def evaluate(
    common: Common,
    narrowing: Narrowing,
    split: Annotated[Literal["train", "validation", "test", "all"], Option(help="The rows to score.")] = "test",
    top: Annotated[int, Option(min=0, metavar="N", help="Rows to show of each list; --json has them all.")] = 5,
    profile: Annotated[Profile | None, Option(help="Whose sources to score; default: the first with labels.")] = None,
    model: Annotated[str | None, Option(metavar="ID", help="Another model of `models list`.")] = None,
) -> None:
    summary = evaluation_summary(common.project(), split, profile, narrowing.scope(), model)
    common.show(summary, lambda summary: evaluation_views.full(summary, top))


@app.command()
def report(
    common: Common,
    narrowing: Narrowing,
    out: Annotated[Path | None, Option(metavar="FILE", help="Default: report.html in the project.")] = None,
    since: Since = None,
    all_grades: Annotated[bool, Option("--all-grades", help="Show the grades that the catalog lacks too.")] = False,
) -> None:
    common.show(write_report(common.project(), out, narrowing.scope(since), all_grades), views.reported)


@review.command("export")
def export_review(
    common: Common,
    narrowing: Narrowing,
    out: SheetOut = Path("review.xlsx"),
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Items of the queue; default: 100.")] = None,
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="Draw N items at random instead, to measure accuracy.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Repeat the draw that named this seed.")] = None,
    force: Force = False,
) -> None:
    """Write a sheet of the items most worth checking, or of a random sample."""
    common.show(export_sheet(common.project(), out, narrowing.scope(), limit, sample, seed, force), views.sheet)


@review.command("import")
def import_review(
    common: Common,
    files: Annotated[list[str], Argument(metavar="FILE...", help="Sheets with the decision column filled in.")],
    encoding: Encoding = None,
) -> None:
    """Take in a sheet's decisions, and publish them."""
    common.show_import(import_sheets(common.project(), files, source_from_flags({}, encoding=encoding)), views.imported)
