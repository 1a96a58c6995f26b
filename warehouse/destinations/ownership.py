"""A destination's table, and the record beside it of whose it is and what it holds.

The record changes in the same transaction as the rows, so it stays true through a kill or a restored backup.
"""

from typing import Any

import pyarrow as pa
import sqlalchemy as sa
from pydantic import BaseModel

from mathtag.core.errors import MathtagError

RECORDS = "mathtag_tables"
KEY = ("source", "item_id")
# Other databases cannot index a text of any length.
_KEY_TYPE = sa.String(255).with_variant(sa.Text(), "postgresql", "sqlite")
_TYPES = {pa.float64(): sa.Double(), pa.bool_(): sa.Boolean()}


class Record(BaseModel):
    project: str
    """The id of the project's first run, which stays when its folder moves."""
    columns: list[str]
    rows: int = 0
    versions: dict[str, str] = {}
    """The `Manifest.versions` that the rows are of."""


class OwnTable:
    def __init__(self, connection: sa.Connection, full_name: str, columns: pa.Schema) -> None:
        schema, _, name = full_name.rpartition(".")
        self.connection = connection
        tables = sa.MetaData(schema or None)
        self.table = sa.Table(name, tables, *map(_column, columns))
        state = sa.Column("state", sa.Text())
        self._records = sa.Table(RECORDS, tables, sa.Column("name", sa.String(255), primary_key=True), state)

    def claim(self, project: str) -> Record:
        """Create the table or fit its columns, and say what it holds. Refuse one that this project did not create."""
        inspector, table = sa.inspect(self.connection), self.table
        wanted = Record(project=project, columns=table.columns.keys())
        if not inspector.has_table(table.name, table.schema):
            table.create(self.connection)
            return wanted
        record = self._stored() if inspector.has_table(RECORDS, table.schema) else None
        present = {column["name"] for column in inspector.get_columns(table.name, table.schema)}
        if not record or present != set(record.columns):
            cause = "has columns that mathtag did not give it" if record else "was not created by mathtag"
            raise MathtagError(f'The table "{table.fullname}" {cause}, so it is left alone. Name another, or drop it.')
        if record.project != project:
            raise MathtagError(f'The table "{table.fullname}" is another project\'s. Name another, or drop it.')
        if present != set(wanted.columns):
            self._fit_columns(present)
            return wanted
        rows = self.connection.scalar(sa.select(sa.func.count()).select_from(table))
        return record if rows == record.rows else wanted  # someone has added or deleted rows

    def _stored(self) -> Record | None:
        query = sa.select(self._records.c.state).where(self._records.c.name == self.table.name).with_for_update()
        state = self.connection.scalar(query)
        return Record.model_validate_json(state) if state else None

    def _fit_columns(self, present: set[str]) -> None:
        """Altering it keeps its grants, and the views on it."""
        dialect = self.connection.dialect
        names = dialect.identifier_preparer
        changes = [f"drop column {names.quote(name)}" for name in present - set(self.table.columns.keys())]
        new = [column for column in self.table.columns if column.name not in present]
        changes += [f"add {names.quote(column.name)} {column.type.compile(dialect)}" for column in new]
        for change in changes:
            self.connection.exec_driver_sql(f"alter table {names.format_table(self.table)} {change}")

    def store(self, record: Record) -> None:
        self._records.create(self.connection, checkfirst=True)
        self.connection.execute(self._records.delete().where(self._records.c.name == self.table.name))
        self.connection.execute(self._records.insert(), {"name": self.table.name, "state": record.model_dump_json()})


def _column(field: pa.Field) -> "sa.Column[Any]":
    is_key = field.name in KEY
    return sa.Column(field.name, _KEY_TYPE if is_key else _TYPES.get(field.type, sa.Text()), primary_key=is_key)
