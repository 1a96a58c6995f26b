"""Turning the comments that open the SQL files into DuckDB comments."""

from typing import NamedTuple

from mathtag import sql
from mathtag.warehouse.database import Connection, literal
from mathtag.warehouse.tables import TABLES, VIEWS

SQL_FILES = {name: f"views/{name}" for name in VIEWS} | {name: f"tables/{name}" for name in sorted(TABLES)}


class Column(NamedTuple):
    table: str
    name: str
    type: str
    comment: str


def describe(connection: Connection) -> None:
    """Put a comment on every table and view, and on every column that does not have it from the last publish."""
    shared = sql.header("dictionary/shared_columns").entries
    headers = {name: sql.header(file) for name, file in SQL_FILES.items()}
    comments = {f"{'view' if name in VIEWS else 'table'} {name}": header.summary for name, header in headers.items()}
    for column in columns_of(connection):
        comment = (shared | headers[column.table].entries)[column.name]
        if comment != column.comment:
            comments[f'column {column.table}."{column.name}"'] = comment
    statements = [f"comment on {target} is {literal(text)}" for target, text in comments.items()]
    connection.execute("; ".join(["begin", *statements, "commit"]))


def columns_of(connection: Connection) -> list[Column]:
    query = """select table_name, column_name, lower(data_type), comment from duckdb_columns()
        where database_name = current_database() and schema_name = 'main' and not internal order by column_index"""
    return [Column(*row) for row in connection.execute(query).fetchall()]
