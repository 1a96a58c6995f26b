"""Writes the manual's dictionary.

python tests/support/dictionary.py PROJECT > docs/reference/dictionary.md
"""

import sys
import textwrap
from itertools import groupby

from mathtag import sql
from mathtag.core.project import Project
from mathtag.warehouse.database import Connection
from mathtag.warehouse.dictionary import SQL_FILES, Column, columns_of
from mathtag.warehouse.published import open_warehouse
from mathtag.warehouse.tables import VIEWS

_PREFACE = """# Dictionary

This page describes every view, table and column of the warehouse, in the [tutorial's terms](../tutorial.md). It is
generated from `sql/`. The warehouse has the same text: `select table_name, column_name, comment from duckdb_columns()`.
Columns that many tables share are described once, here at the top. A column is a `varchar` unless its type is given.

## Shared columns
"""


def as_markdown(connection: Connection) -> str:
    """The page describes a shared column once, and only names it under each table."""
    descriptions = sql.header("dictionary/shared_columns").entries
    columns = columns_of(connection)
    shared = {column.name: column for column in columns if column.comment == descriptions.get(column.name)}
    lines = [_PREFACE, *_bullets([shared[name] for name in descriptions])]
    for table, file in SQL_FILES.items():
        of_table = [column for column in columns if column.table == table]
        own = [column for column in of_table if column.comment != descriptions.get(column.name)]
        names = ", ".join(f"`{column.name}`" for column in of_table if column not in own)
        summary = sql.header(file).summary
        if names:
            summary += f" It has {names}, and:" if own else f" It has {names}."
        heading = f"## {table} (view)" if table in VIEWS else f"## {table}"
        lines += ["", heading, "", *textwrap.wrap(summary, 120), *_bullets(own)]
    return "\n".join(lines) + "\n"


def _bullets(columns: list[Column]) -> list[str]:
    """Neighboring columns with the same type and description share a bullet."""
    lines = []
    for (data_type, comment), group in groupby(columns, key=lambda column: (column.type, column.comment)):
        names = ", ".join(f"`{column.name}`" for column in group)
        type_note = "" if data_type == "varchar" else f" ({data_type.replace(' with time zone', 'tz')})"
        lines += textwrap.wrap(f"- {names}{type_note}: {comment}", 120, subsequent_indent="  ")
    return lines


if __name__ == "__main__":
    with open_warehouse(Project.open(sys.argv[1])) as warehouse:
        sys.stdout.write(as_markdown(warehouse))
