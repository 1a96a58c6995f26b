"""Printing lines and tables. Users' text is never read as markup or as terminal codes."""

import re
import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

# A pipe has no width, and cells should not be cut for one.
PIPE_WIDTH = 10_000

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FIGURE = re.compile(r"[-+±<\d.,%() e]*")


def _console() -> Console:
    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else PIPE_WIDTH)


def say(line: str = "", bold: bool = False) -> None:
    _console().print(Text(_CONTROL.sub(" ", line), style="bold" if bold else ""), soft_wrap=True)


def shortened(text: str, most: int = 220) -> str:
    return text if len(text) <= most else f"{text[:most].rsplit(' ', 1)[0]} ..."


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[_CONTROL.sub(" ", str(cell)) for cell in row] for row in rows]
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        column = [row[index] for row in cells]
        figures = bool(column) and all(map(_FIGURE.fullmatch, column))
        drawn.add_column(Text(header), justify="right" if figures else "left", overflow="fold")
    for row in cells:
        drawn.add_row(*map(Text, row))
    console = _console()
    with console.capture() as capture:
        console.print(drawn)
    for line in capture.get().splitlines():
        print(line.rstrip())
