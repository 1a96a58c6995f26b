"""Printing the result of `mathtag query`."""

import json
import math
from typing import Any

from mathtag.core import progress
from mathtag.shell import as_json
from mathtag.views import terminal
from mathtag.warehouse.database import Connection

MOST_TABLE_ROWS = 1000
FETCH_ROWS = 2048


def print_table(result: Connection) -> None:
    rows = result.fetchmany(MOST_TABLE_ROWS + 1)
    terminal.table([column[0] for column in result.description], [[*map(_cell, row)] for row in rows[:MOST_TABLE_ROWS]])
    if len(rows) > MOST_TABLE_ROWS:
        progress.note(f"These are the first {MOST_TABLE_ROWS:,} rows. --out FILE and --json give them all.")


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    return "" if value is None else str(round(value, 6) if isinstance(value, float) else value)


def print_json(result: Connection) -> None:
    """A JSON list with an object for each row, streamed."""
    names: list[str] = []
    for name, *_ in result.description:
        names.append(f"{name}_{len(names) + 1}" if name in names else name)
    types = [str(column[1]) for column in result.description]
    opening = "["
    while rows := result.fetchmany(FETCH_ROWS):
        for row in rows:
            print(opening, as_json(dict(zip(names, map(_json_value, row, types), strict=True))), sep="\n", end="")
            opening = ","
    print("[]" if opening == "[" else "\n]")


def _json_value(value: Any, column_type: str) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return json.loads(value) if column_type == "JSON" and value is not None else value
