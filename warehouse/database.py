"""DuckDB connections."""

import glob
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

Connection = duckdb.DuckDBPyConnection


def connect(path: Path | str = ":memory:", **config: str) -> Connection:
    """A connection that never downloads an extension or draws on stdout."""
    connection = duckdb.connect(path, config={"autoinstall_known_extensions": False, **config})
    connection.execute("set enable_progress_bar = false; set TimeZone = 'UTC'")
    return connection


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
    # A project's folder may be named `2026[b]` or `year=2026`: neither is a pattern or a partition.
    paths = [glob.escape(str(file)) for file in files]
    if not paths and schema is not None:
        connection.register(view, schema.empty_table())
        return
    rows = connection.read_parquet(paths, hive_partitioning=False, union_by_name=True)
    if schema is not None and set(schema.names) - set(rows.columns):
        wanted = connection.from_arrow(schema.empty_table())
        columns = zip(wanted.columns, wanted.types, strict=True)
        nulls = [f'null::{kind} as "{name}"' for name, kind in columns if name not in rows.columns]
        rows = rows.project(", ".join(["*", *nulls]))
    connection.register(view, rows)


def fetch(connection: Connection, query: str, **parameters: Any) -> list[dict[str, Any]]:
    """A query's rows as dictionaries."""
    result = connection.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
