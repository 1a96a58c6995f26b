"""The commands that get answers out of a project, and reviewers' decisions into it."""

from pathlib import Path
from typing import Annotated

import typer

from mathtag.commands import options
from mathtag.commands.options import ProjectDir
from mathtag.shell import Debug, Json, show

review = typer.Typer(help="Check and correct labels in a spreadsheet.", no_args_is_help=True, rich_markup_mode=None)

Sources = Annotated[list[str] | None, typer.Option("--source", metavar="NAME", help="Only this source; may repeat.")]
_FORMATS = ".csv, .tsv, .xlsx, .json, .jsonl or .parquet"


def query(
    sql: Annotated[
        str | None, typer.Argument(metavar="SQL|NAME", help='Such as "from labeled_items limit 5", or gaps.')
    ] = None,
    parameters: Annotated[
        list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="The value of a $NAME; may repeat.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help=f"Write all rows to a {_FORMATS} file.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="Show the example queries.")] = False,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Run SQL, or an example query, on the warehouse, read-only."""
    from mathtag.core.errors import InputError
    from mathtag.core.project import Project
    from mathtag.tasks.reporting.query import examples, query_result, write_result
    from mathtag.views import analysis as analysis_views
    from mathtag.views import query as results

    if listing:
        return show({"examples": examples()}, as_json, analysis_views.examples)
    if sql is None:
        raise InputError("Give SQL, or the name of an example query. `mathtag query --list` shows those.")
    if odd := next((one for one in parameters or [] if "=" not in one), None):
        raise InputError(f'--param is "{odd}". Write it as NAME=VALUE, such as code=5.NF.A.1.')
    values = dict(one.split("=", 1) for one in parameters or [])
    if out:
        return show(write_result(Project.open(project), sql, values, out), as_json, analysis_views.written)
    with query_result(Project.open(project), sql, values) as result:
        (results.print_json if as_json else results.print_table)(result)


def export(
    since: Annotated[str | None, typer.Option(metavar="RUN", help="Only what has changed after this run.")] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help=f"A {_FORMATS} file.")] = Path("export.csv"),
    sources: Sources = None,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Write the labels for a downstream catalog: all, or the changes."""
    from mathtag.core.project import Project
    from mathtag.tasks.reporting.export import export_labels
    from mathtag.views import analysis as analysis_views

    show(export_labels(Project.open(project), out, since, sources or []), as_json, analysis_views.exported)


def report(
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: report.html in the project.")] = None,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Write one HTML page of coverage, changes, accuracy and runs."""
    from mathtag.core.project import Project
    from mathtag.tasks.reporting.report import write_report
    from mathtag.views import analysis as analysis_views

    show(write_report(Project.open(project), out), as_json, analysis_views.reported)


@review.command("export")
def export_review(
    out: Annotated[Path, typer.Option(metavar="FILE", help="An .xlsx or a .csv file.")] = Path("review.xlsx"),
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Items of the queue; default: 100.")] = None,
    sample: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Draw N items at random instead, to measure accuracy.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Repeat the draw that named this seed.")] = None,
    sources: Sources = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Write a sheet of the items most worth checking, or of a random sample."""
    from mathtag.core.project import Project
    from mathtag.tasks.review.choosing import export_sheet
    from mathtag.views import analysis as analysis_views

    done = export_sheet(Project.open(project), out, sources or [], limit, sample, seed, force)
    show(done, as_json, analysis_views.sheet)


@review.command("import")
def import_review(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Sheets with the decision column filled in.")],
    encoding: options.Encoding = None,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Take in a sheet's decisions, and publish them."""
    from mathtag.core.errors import InputError
    from mathtag.core.project import Project
    from mathtag.core.read_settings import source_from_flags
    from mathtag.tasks.review.importing import import_sheets
    from mathtag.views import analysis as analysis_views

    done = import_sheets(Project.open(project), files, source_from_flags({}, encoding=encoding))
    show(done, as_json, analysis_views.imported)
    if done["unusable"] and not (done["imported"] or done["unchanged"]):
        raise typer.Exit(InputError.exit_code)
