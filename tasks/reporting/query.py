"""A user's SQL, or an example query by its name, on the published warehouse."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from mathtag import sql
from mathtag.core.codes import NotAStandard
from mathtag.core.errors import InputError, did_you_mean
from mathtag.core.files import atomic
from mathtag.core.project import Project
from mathtag.formats.writers.files import writer_for
from mathtag.formats.writers.values import tables_of
from mathtag.tasks.outputs import check_output
from mathtag.warehouse.database import Connection
from mathtag.warehouse.published import chosen_sources, open_current, open_warehouse

Parameters = Sequence[object] | Mapping[str, object]

# Statements of one word. Any other word is taken for an example's name.
_KEYWORDS = ("begin", "checkpoint", "commit", "describe", "rollback", "show", "vacuum")


def examples() -> list[dict[str, Any]]:
    headers = {name: sql.header(f"examples/{name}") for name in sql.names("examples")}
    return [{"name": name, "answers": one.summary, "parameters": one.entries} for name, one in headers.items()]


@contextmanager
def query_result(project: Project, statement: str, parameters: Parameters = ()) -> Iterator[Connection]:
    """A connection with the statement's rows ready to fetch."""
    name = statement.strip().replace("-", "_")
    is_example = bool(re.fullmatch(r"[a-z]\w*", name)) and name not in _KEYWORDS
    if is_example:
        statement, parameters = _example(project, name, parameters)
    with open_current(project) if is_example else open_warehouse(project) as connection:
        try:
            if not connection.extract_statements(statement):
                raise InputError('The query is empty. Try: mathtag query "from labeled_items limit 5"')
            if is_example:
                _check_item(connection, parameters)
            yield connection.execute(
                statement, dict(parameters) if isinstance(parameters, Mapping) else list(parameters)
            )
        except duckdb.Error as error:
            cause = " ".join(str(error).split("\nLINE")[0].split())
            remedy = (
                "The warehouse is read-only. Keep your own tables in another database, and ATTACH this one to it."
                if "read-only mode" in cause
                else 'List the tables with: mathtag query "show tables"'
            )
            raise InputError(f"{cause}\n{remedy}") from error


def write_result(project: Project, statement: str, parameters: Parameters, out: Path) -> dict[str, Any]:
    write, sizes = writer_for(out), []
    check_output(out, project)
    with query_result(project, statement, parameters) as result, atomic(out) as temporary:

        def tables() -> Iterator[pa.Table]:
            for table in tables_of(result):
                sizes.append(len(table))
                yield table

        write(temporary, tables())
    return {"out": str(out), "rows": sum(sizes)}


def _example(project: Project, name: str, parameters: Parameters) -> tuple[str, dict[str, object]]:
    if name not in (names := sql.names("examples")):
        raise InputError(f'"{name}" is neither SQL nor the name of an example query. {did_you_mean(name, names)}')
    wanted = list(sql.header(f"examples/{name}").entries)
    given = dict(parameters) if isinstance(parameters, Mapping) else dict(zip(wanted, parameters, strict=False))
    if set(given) != set(wanted) or len(parameters) != len(wanted):
        usage = " ".join(f"--param {one}=..." for one in wanted)
        raise InputError(f"The query {name} takes {usage or 'no --param'}. `mathtag query --list` explains them.")
    given = {one: str(value) for one, value in given.items()}
    try:
        return sql.read(f"examples/{name}"), given | (
            {"code": project.framework.parse_code(str(given["code"]))} if "code" in given else {}
        )
    except NotAStandard as error:
        raise InputError(f'The code "{given["code"]}": {error}. Give one such as 5.NF.A.1.') from None


def _check_item(connection: Connection, parameters: Parameters) -> None:
    """A misspelt id would look like an empty answer."""
    if isinstance(parameters, Mapping) and "item_id" in parameters:
        chosen_sources(connection, [str(parameters["source"])])
        known = "from (select source, item_id from items union all select source, item_id from label_history)"
        if not connection.execute(
            f"{known} where source = $source and item_id = $item_id limit 1", parameters
        ).fetchall():
            raise InputError(
                '"{source}" has no item "{item_id}". Give an item_id of the items table.'.format(**parameters)
            )
