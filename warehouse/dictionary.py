"""The descriptions in the SQL files, as DuckDB comments, and those as a page of the manual.

python -m mathtag.warehouse.dictionary PROJECT > docs/dictionary.md
"""

import sys

from mathtag import sql
from mathtag.core.project import Project
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.published import open_warehouse
from mathtag.warehouse.tables import TABLES, VIEWS

_COLUMNS = """select table_name, column_name, data_type, comment from duckdb_columns()
    where database_name = current_database() and schema_name = 'main' and not internal order by column_index"""
_OBJECTS = """select table_name, comment from duckdb_tables() where database_name = current_database()
    union all select view_name, comment from duckdb_views() where database_name = current_database() and not internal"""
_PREFACE = """# Dictionary

Every view, table and column of the warehouse. This page is generated from the comments in `sql/`, which the warehouse
carries too: `select table_name, column_name, comment from duckdb_columns() where not internal`.
"""


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def describe(connection: Connection) -> None:
    shared = sql.header("dictionary/shared_columns").entries
    headers = {name: sql.header(f"tables/{name}") for name in TABLES}
    headers |= {name: sql.header(f"views/{name}") for name in VIEWS}
    statements = [
        f"comment on {'view' if name in VIEWS else 'table'} {name} is {_literal(header.summary)}"
        for name, header in headers.items()
    ]
    for table, column, *_ in connection.execute(_COLUMNS).fetchall():
        text = (shared | headers[table].entries)[column]
        statements.append(f'comment on column {table}."{column}" is {_literal(text)}')
    connection.execute("; ".join(["begin", *statements, "commit"]))


def as_markdown(connection: Connection) -> str:
    summaries, columns = dict(connection.execute(_OBJECTS).fetchall()), fetch(connection, _COLUMNS)
    groups, lines = {"Views": VIEWS, "Tables": sorted(TABLES)}, [_PREFACE]
    lines += [f"- {title}: {', '.join(f'[{one}](#{one})' for one in names)}" for title, names in groups.items()]
    for title, names in groups.items():
        lines += ["", f"## {title}"]
        for name in names:
            lines += ["", f"### {name}", "", summaries[name], "", "| column | type | is |", "|---|---|---|"]
            lines += [
                f"| `{column['column_name']}` | {column['data_type'].lower()} | {column['comment']} |"
                for column in columns
                if column["table_name"] == name
            ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    with open_warehouse(Project.open(sys.argv[1])) as warehouse:
        sys.stdout.write(as_markdown(warehouse))
