"""Printing lines and tables. Users' text is never read as markup or as terminal codes."""

import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from string import Formatter
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mathtag.core.words import counted

Result = dict[str, Any]

# A pipe has no width, and cells should not be cut for one.
PIPE_WIDTH = 10_000

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FIGURE = re.compile(r"[-+±<\d.,%() e]*")


class _Formatter(Formatter):
    """Like `str.format`, but None is blank, and counts have commas.

    `{text:.60}` cuts between words, and `{count:item}` gives "1 item" or "2 items".
    """

    def format_field(self, value: Any, spec: str) -> str:
        if isinstance(value, int) and not spec:
            return f"{value:,}"
        if isinstance(value, int) and spec[0].isalpha():
            return counted(value, spec)
        if isinstance(value, datetime):
            return f"{value:%Y-%m-%d %H:%M}"
        if isinstance(value, list | dict):
            return " ".join(value)
        if isinstance(value, str) and spec and len(value) > int(spec[1:]):
            return f"{format(value, spec).rsplit(' ', 1)[0]} ..."
        return "" if value is None else format(value, spec)


def fill(template: str, record: Result) -> str:
    """Put a record's values in a template's fields."""
    return _Formatter().vformat(template, (), record)


def _console() -> Console:
    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else PIPE_WIDTH)


def say(line: str = "", record: Result | None = None, bold: bool = False) -> None:
    """Print a line. With a record, the line is a template to `fill`, so it must hold no user's text itself."""
    text = line if record is None else fill(line, record)
    _console().print(Text(_CONTROL.sub(" ", text), style="bold" if bold else ""), soft_wrap=True)


def table(records: Sequence[Result], *columns: str | tuple[str, str], title: str = "") -> None:
    """Print a row for each record, if there are any. A column is a key, or a header and a template to `fill`."""
    pairs = [(column.replace("_", " "), f"{{{column}}}") if isinstance(column, str) else column for column in columns]
    headers, templates = zip(*pairs, strict=True)
    if records:
        grid(headers, [[fill(template, record) for template in templates] for record in records], title)


def grid(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print ready-made cells. Columns of figures are aligned right."""
    if title:
        say(f"\n{title}", bold=True)
    cells = [[_CONTROL.sub(" ", str(cell)) for cell in row] for row in rows]
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        has_figures = cells and all(_FIGURE.fullmatch(row[index]) for row in cells)
        drawn.add_column(Text(header), justify="right" if has_figures else "left", overflow="fold")
    for row in cells:
        drawn.add_row(*map(Text, row))
    console = _console()
    with console.capture() as capture:
        console.print(drawn)
    for line in capture.get().splitlines():
        print(line.rstrip())
