"""A query's result, of any types, as tables that every writer can take."""

import json
import math
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

import pyarrow as pa

from mathtag.warehouse.database import Connection

BATCH_ROWS = 20_000
_IS_JSON = {b"mathtag": b"json"}


def tables_of(result: Connection) -> Iterator[pa.Table]:
    """At least one. A name that stands twice gets its column's number."""
    names: list[str] = []
    for name, *_ in result.description:
        names.append(f"{name}_{len(names) + 1}" if name in names else name)
    marks = [_IS_JSON if str(column[1]) == "JSON" else None for column in result.description]
    reader: pa.RecordBatchReader = result.to_arrow_reader(BATCH_ROWS)
    schema = pa.schema(
        pa.field(name, field.type, metadata=mark) for name, field, mark in zip(names, reader.schema, marks, strict=True)
    )
    empty = True
    for batch in reader:
        empty = False
        yield pa.Table.from_arrays(batch.columns, schema=schema)
    if empty:
        yield schema.empty_table()


def plain(value: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(value, pa.MonthDayNano):
        return _duration(value)
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, dict):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.hex()
    return value if value is None or isinstance(value, str | int) else str(value)


def _duration(value: pa.MonthDayNano) -> str:
    """In ISO 8601."""
    return f"P{value.months}M{value.days}DT{value.nanoseconds / 1e9:.6f}S"


def as_objects(table: pa.Table) -> Iterator[dict[str, Any]]:
    columns = []
    for field, column in zip(table.schema, table.columns, strict=True):
        values = column.to_pylist()
        if field.metadata == _IS_JSON:
            values = [value and json.loads(value) for value in values]
        columns.append(values if pa.types.is_string(field.type) else map(plain, values))
    names = table.column_names
    return (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def as_cell(value: Any) -> Any:
    """As a spreadsheet can hold it. A list of texts is joined by semicolons, as a cell of labels is."""
    if isinstance(value, datetime):
        return value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
    if isinstance(value, date):
        return value
    value = plain(value)
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "; ".join(value)
    if isinstance(value, int) and abs(value) >= 10**15:  # Excel keeps 15 digits
        return str(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def as_texts(column: pa.Array) -> pa.Array:
    """For a column of a type that Arrow does not spell itself."""
    cells = (plain(value) if isinstance(value, date) else as_cell(value) for value in column.to_pylist())
    return pa.array([None if cell is None else str(cell) for cell in cells], pa.string())
