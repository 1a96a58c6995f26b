"""DuckDB connections."""

import glob
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

Connection = duckdb.DuckDBPyConnection

# After longer work a database is closed, which gives its memory back. Starting the next one is then a small share.
LONGEST_WORK_BEFORE_REUSE_SECONDS = 0.5
# By their settings.
_IDLE_DATABASES: dict[frozenset[tuple[str, str]], SimpleQueue[Connection]] = {}
_CONNECTION_SETTINGS = "set enable_progress_bar = false; set TimeZone = 'UTC'"


def connect(**config: str) -> Connection:
    """A connection that never downloads an extension or draws on stdout."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, **config})
    connection.execute(_CONNECTION_SETTINGS)
    return connection


@contextmanager
def borrowed_connection(spill: Path, **settings: str) -> Iterator[Connection]:
    """The only connection to an in-memory database, which a later block may use again.

    Starting a database takes longer than most of a small run's queries. Create only temporary objects in it, which
    end with the connection.
    """
    idle = _IDLE_DATABASES.setdefault(frozenset(settings.items()), SimpleQueue())
    try:
        database = idle.get_nowait()
    except Empty:
        database = connect(**settings)
    started = time.monotonic()
    with ExitStack() as unless_reused:
        unless_reused.callback(database.close)
        with database.cursor() as connection:
            connection.execute(f"{_CONNECTION_SETTINGS}; set temp_directory = {literal(str(spill))}")
            yield connection
        # A database that has spilled cannot change its folder for that.
        if not spill.exists() and time.monotonic() - started < LONGEST_WORK_BEFORE_REUSE_SECONDS:
            unless_reused.pop_all()
            idle.put(database)


def literal(text: str) -> str:
    """A text as an SQL constant, for the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


def connect_read_only(path: Path) -> Connection:
    """The file is attached, since DuckDB refuses a process a second connection to it with other settings."""
    connection = connect()
    connection.execute(f"attach {literal(str(path))} as warehouse (type duckdb, read_only); use warehouse")
    return connection


def expose(connection: Connection, view: str, files: Iterable[Path], schema: pa.Schema | None = None) -> None:
    """Show Parquet files as a temporary view. Columns of the schema that no file has are null."""
    files = list(files)
    if not files and schema is not None:
        connection.execute(f'drop view if exists temp."{view}"')
        connection.register(view, schema.empty_table())
        return
    columns = ["*", *(_nulls_for_missing_columns(connection, files, schema) if schema is not None else [])]
    # A project's folder may be named `2026[b]` or `year=2026`: neither is a pattern or a partition.
    paths = ", ".join(literal(glob.escape(str(file))) for file in files)
    rows = f"read_parquet([{paths}], hive_partitioning = false, union_by_name = true)"
    connection.execute(f'create or replace temp view "{view}" as select {", ".join(columns)} from {rows}')


def _nulls_for_missing_columns(connection: Connection, files: list[Path], schema: pa.Schema) -> list[str]:
    missing = set(schema.names)
    for file in files:
        missing -= set(pq.read_schema(file).names)
        if not missing:
            return []
    wanted = connection.from_arrow(schema.empty_table())
    columns = zip(wanted.columns, wanted.types, strict=True)
    return [f'null::{kind} as "{name}"' for name, kind in columns if name in missing]


def fetch(connection: Connection, query: str, **parameters: Any) -> list[dict[str, Any]]:
    """A query's rows as dictionaries."""
    result = connection.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
