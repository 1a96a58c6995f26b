"""Converting values of any SQL type to what JSON or a spreadsheet's cell can hold."""

import json
import math
import warnings
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection

Tables = Iterable[pa.Table]
"""One or more tables of the same schema."""

BATCH_ROWS = 20_000
# Marks a column of JSON, which Arrow would take for plain text.
_IS_JSON = {b"mathtag": b"json"}


def tables_of(result: DuckDBPyConnection) -> Iterator[pa.Table]:
    """Stream a query's result. A repeated column name gets its column's number."""
    sql_types = [str(column[1]) for column in result.description]
    with warnings.catch_warnings(action="ignore"):  # DuckDB would rather have a relation, which not every statement has
        reader: pa.RecordBatchReader = result.to_arrow_reader(BATCH_ROWS)
    schema = pa.schema([])
    for field, sql_type in zip(reader.schema, sql_types, strict=True):
        name = f"{field.name}_{len(schema) + 1}" if field.name in schema.names else field.name
        schema = schema.append(pa.field(name, field.type, metadata=_IS_JSON if sql_type == "JSON" else None))
    yield schema.empty_table()  # so that a result without rows still has its columns
    for batch in reader:
        yield pa.Table.from_arrays(batch.columns, schema=schema)


def json_rows(tables: Tables) -> Iterator[str]:
    """Each row as a JSON object."""
    for table in tables:
        json_columns = [field.name for field in table.schema if field.metadata == _IS_JSON]
        other_than_text = [field.name for field in table.schema if not pa.types.is_string(field.type)]
        for row in table.to_pylist():
            row |= {name: _as_json(json.loads(row[name])) for name in json_columns if row[name]}
            row |= {name: _as_json(row[name]) for name in other_than_text}
            yield json.dumps(row)


def json_array(tables: Tables) -> Iterator[str]:
    """The text of a JSON array of the rows, in pieces. Nothing comes before the first row, in case that fails."""
    opening = "["
    for row in json_rows(tables):
        yield f"{opening}\n{row}"
        opening = ","
    yield "[]\n" if opening == "[" else "\n]\n"


def _as_json(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, pa.MonthDayNano):  # as an ISO 8601 duration
        return f"P{value.months}M{value.days}DT{value.nanoseconds / 1e9:.6f}S"
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    if isinstance(value, dict):
        return {key: _as_json(part) for key, part in value.items()}
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, date | time):
        return value.isoformat()
    return value.hex() if isinstance(value, bytes) else str(value)


def as_text(value: Any) -> str | None:
    """A value for a CSV. A list of texts is joined by semicolons, as labels are; other nested values become JSON."""
    value = _as_json(value)
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "; ".join(value)
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_cell(value: Any) -> Any:
    """A value for Excel, which has no time zones and keeps 15 digits."""
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, date):
        return value
    value = _as_json(value)
    is_number = isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15)
    return value if is_number else as_text(value)
