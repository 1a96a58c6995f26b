"""A user's SQL, on the published warehouse."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb

from mathtag.core.errors import InputError
from mathtag.core.project import Project
from mathtag.warehouse.database import Connection
from mathtag.warehouse.published import open_warehouse


@contextmanager
def query_result(project: Project, statement: str, parameters: Sequence[object] = ()) -> Iterator[Connection]:
    """A connection with the statement's rows ready to fetch."""
    with open_warehouse(project) as connection:
        try:
            if not connection.extract_statements(statement):
                raise InputError('The query is empty. Try: mathtag query "from labeled_items limit 5"')
            yield connection.execute(statement, list(parameters))
        except duckdb.Error as error:
            cause = " ".join(str(error).split("\nLINE")[0].split())
            remedy = (
                "The warehouse is read-only. Keep your own tables in another database, and ATTACH this one to it."
                if "read-only mode" in cause
                else 'List the tables with: mathtag query "show tables"'
            )
            raise InputError(f"{cause}\n{remedy}") from error
