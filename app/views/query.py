"""Printing the result of `mathtag query`."""

import sys
from typing import Any

from mathtag.core import progress
from mathtag.formats.writers.values import json_array, tables_of
from mathtag.views.terminal import grid
from mathtag.warehouse.database import Connection

MAX_ROWS = 1000


def print_table(result: Connection) -> None:
    rows = result.fetchmany(MAX_ROWS + 1)
    grid([name for name, *_ in result.description], [list(map(_cell, row)) for row in rows[:MAX_ROWS]])
    if len(rows) > MAX_ROWS:
        progress.note(f"These are the first {MAX_ROWS:,} rows. --out FILE and --json give them all.")


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    return "" if value is None else str(round(value, 6) if isinstance(value, float) else value)


def print_json(result: Connection) -> None:
    sys.stdout.writelines(json_array(tables_of(result)))
