"""What the kinds of workbook have in common: each is read as `Sheet`s of the cells that hold something."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import IO, Any, NamedTuple

from lxml import etree  # type: ignore[import-untyped]

from mathtag.formats.readers.number_formats import is_date_format, plain_number, show_number

Run = tuple[str, str | None]
"""A stretch of a cell's text, and its script: "sup", "sub", "" for neither, or None for that of the cell."""

_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F]|005F)_")


class Cell(NamedTuple):
    shown: str
    stored: str | None = None
    """A number without its format."""
    exact: str | None = None
    """What to read in place of `shown` where nothing may be rounded away."""
    last_line: int = 0
    """The last row that a merged cell covers."""


Line = tuple[int, dict[int, Cell]]
"""A row's number, from 1, and its cells by column, from 0."""


class Sheet(NamedTuple):
    is_visible: bool
    lines: Callable[[], Iterator[Line]]
    """Reads the rows from the first."""


def number_cell(value: float, number_format: str, epoch: datetime, script: str = "") -> Cell:
    shown, is_rounded = show_number(value, number_format, epoch)
    shown = rich_text([(shown, script)]) if script else shown
    if is_date_format(number_format):
        return Cell(shown, None, show_number(value, "yyyy-mm-dd hh:mm:ss", epoch).text if is_rounded else None)
    stored = plain_number(value)
    return Cell(shown, stored, stored if is_rounded else None)


def rich_text(runs: Sequence[Run], script: str = "") -> str:
    """Join a cell's runs. If any is raised or lowered, the text becomes HTML, which the cleaner reads."""
    if len(runs) == 1 and not (script or runs[0][1]):
        return _unescaped(runs[0][0])
    scripted = ((text, script if own is None else own) for text, own in runs if text)
    parts = [("".join(text for text, _ in group), tag) for tag, group in groupby(scripted, itemgetter(1))]
    if not any(tag and text.strip() for text, tag in parts):
        return _unescaped("".join(text for text, _ in parts))
    return "".join(_tagged(html.escape(_unescaped(text), quote=False), tag) for text, tag in parts)


def _tagged(text: str, tag: str) -> str:
    inner = text.strip()
    return text.replace(inner, f"<{tag}>{inner}</{tag}>", 1) if tag and inner else text


def _unescaped(text: str) -> str:
    """Excel writes a control character as `_x000D_`, and the underscore of such a text as `_x005F_`."""
    return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), text) if "_x0" in text else text


def elements(xml: IO[bytes], *names: str) -> Iterator[Any]:
    """Stream the elements of these names, in any namespace. Each is dropped once the next is asked for."""
    tags = [f"{{*}}{name}" for name in names]
    with xml:
        for _, element in etree.iterparse(xml, tag=tags, huge_tree=True, resolve_entities=False):
            yield element
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
