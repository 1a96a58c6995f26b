"""The commands that get rows out of the warehouse."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mathtag.commands.flags import FORMATS, Commands, Common, KeptColumns, Narrowing, Out, Since, Sources
from mathtag.core.errors import InputError
from mathtag.tasks.reporting.export import Extras, export_labels
from mathtag.tasks.reporting.query import examples, query_result, write_result
from mathtag.views import analysis as views
from mathtag.views.query import print_json, print_table

app = Commands()


@app.command()
def query(
    common: Common,
    narrowing: Narrowing,
    sql: Annotated[
        str | None, Argument(metavar="SQL|NAME", help='Such as "from labeled_items limit 5", or gaps.')
    ] = None,
    param: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="The value of a $NAME; may repeat.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help=f"Write all rows to a {FORMATS} file.")] = None,
    since: Since = None,
    listing: Annotated[bool, Option("--list", help="Show the example queries.")] = False,
) -> None:
    if listing:
        common.show({"examples": examples()}, views.examples)
        return
    if sql is None:
        raise InputError("Give SQL, or the name of an example query. `mathtag query --list` shows those.")
    for assignment in param or []:
        if "=" not in assignment:
            raise InputError(f'--param is "{assignment}". Write it as NAME=VALUE, such as code=5.NF.A.1.')
    values = dict(assignment.split("=", 1) for assignment in param or [])
    if out:
        common.show(write_result(common.project(), sql, values, narrowing.scope(since), out), views.written)
        return
    print_rows = print_json if common.as_json else print_table
    with query_result(common.project(), sql, values, narrowing.scope(since)) as result:
        print_rows(result)


@app.command()
def export(
    common: Common,
    since: Annotated[str | None, Option(metavar="RUN", help="Only what has changed after this run.")] = None,
    out: Out = Path("export.csv"),
    sources: Sources = None,
    keep_column: KeptColumns = None,
    runners_up: Annotated[bool, Option("--runners-up", help="Add the model's other candidates.")] = False,
    wording: Annotated[bool, Option("--wording", help="Add the wording of each item's standard.")] = False,
) -> None:
    extras = Extras(keep_column or [], runners_up, wording)
    common.show(export_labels(common.project(), out, since, sources or [], extras), views.exported)
