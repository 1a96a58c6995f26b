"""Running a user's SQL, or an example query by its name, on the published warehouse."""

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
from mathtag.tasks.scope import WHOLE, Scope
from mathtag.tasks.taxonomy.store import project_framework
from mathtag.tasks.upkeep.edits import open_scope
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.published import chosen_sources, open_warehouse

Parameters = Sequence[object] | Mapping[str, object]

# Statements of one word. Any other word is taken for an example's name.
_KEYWORDS = ("begin", "checkpoint", "commit", "describe", "rollback", "show", "vacuum")
_KNOWN_ITEM = """from (select source, item_id from items union all select source, item_id from label_history)
    where source = $source and item_id = $item_id limit 1"""


def examples() -> list[dict[str, Any]]:
    headers = {name: sql.header(f"examples/{name}") for name in sql.names("examples")}
    return [{"name": name, "answers": header.summary, "parameters": header.entries} for name, header in headers.items()]


@contextmanager
def query_result(
    project: Project, statement: str, parameters: Parameters = (), scope: Scope = WHOLE
) -> Iterator[Connection]:
    """A connection with the statement's rows ready to fetch."""
    name = statement.strip().replace("-", "_")
    is_example = re.fullmatch(r"[a-z]\w*", name) and name not in _KEYWORDS
    with open_scope(project, scope) if is_example or not scope.is_whole else open_warehouse(project) as connection:
        try:
            if is_example:
                parameters = _example_parameters(connection, project, name, parameters)
                statement = sql.read(f"examples/{name}")
            if not connection.extract_statements(statement):
                raise InputError('The query is empty. Try: mathtag query "from labeled_items limit 5"')
            values = dict(parameters) if isinstance(parameters, Mapping) else list(parameters)
            yield connection.execute(statement, values)
        except duckdb.Error as error:
            cause = " ".join(str(error).split("\nLINE")[0].split())
            remedy = 'List the tables with: mathtag query "show tables"'
            if "read-only mode" in cause:
                remedy = "The warehouse is read-only. Keep your own tables in another database, and ATTACH this one."
            raise InputError(f"{cause}\n{remedy}") from error


def write_result(project: Project, statement: str, parameters: Parameters, scope: Scope, out: Path) -> dict[str, Any]:
    write = writer_for(out)
    check_output(out, project)
    sizes = []

    def counted(table: pa.Table) -> pa.Table:
        sizes.append(len(table))
        return table

    with query_result(project, statement, parameters, scope) as result, atomic(out) as temporary:
        write(temporary, map(counted, tables_of(result)))
    return {"out": str(out), "rows": sum(sizes)}


def _example_parameters(connection: Connection, project: Project, name: str, parameters: Parameters) -> dict[str, str]:
    """Check an example's parameters, since a misspelled code or id would look like an empty answer."""
    names = sql.names("examples")
    if name not in names:
        raise InputError(f'"{name}" is neither SQL nor the name of an example query. {did_you_mean(name, names)}')
    expected = list(sql.header(f"examples/{name}").entries)
    pairs = parameters.items() if isinstance(parameters, Mapping) else zip(expected, parameters, strict=False)
    values = {key: str(value) for key, value in pairs}
    if set(values) != set(expected) or len(parameters) != len(expected):
        usage = " ".join(f"--param {key}=..." for key in expected)
        raise InputError(
            f"The query {name} takes {usage or 'no --param'}. `mathtag query --list` explains them.\n"
            "--grade, --source, --unit and --since narrow any query."
        )
    if "code" in values:
        framework = project_framework(Lake(project), Lake(project).manifest())
        try:
            code = framework.parse_code(values["code"])
        except NotAStandard as error:
            raise InputError(f'The code "{values["code"]}": {error}. Give one such as {framework.codes[0]}.') from None
        parts = framework.parse_labels(values["code"]).parts
        values["code"] = parts[0] if len(parts) == 1 and name == "content_for_standard" else code
    if "item_id" in values:
        chosen_sources(connection, [values["source"]])
        if not fetch(connection, _KNOWN_ITEM, **values):
            raise InputError('"{source}" has no item "{item_id}". Give an item_id of the items table.'.format(**values))
    return values
