"""The sheets of an OpenDocument file, which stores each cell's text as it is shown."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any
from zipfile import ZipFile

from mathtag.core import limits
from mathtag.formats.readers.number_formats import plain_number
from mathtag.formats.readers.sheets import Cell, Line, Run, Sheet, elements, rich_text

_CONTENT = "content.xml"
_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text", "style")
)
_SPACES = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_MOST_SPACES = 100

_Rows = list[tuple[range, list[tuple[range, Cell]]]]
"""Equal rows, and equal cells within them, are stored once."""


def recognizes(archive: ZipFile) -> bool:
    if _CONTENT not in archive.namelist():
        return False
    with archive.open(_CONTENT) as xml:
        return _TABLE.strip("{}").encode() in xml.read(2**16) and b"spreadsheet" in archive.read("mimetype")


def sheets(archive: ZipFile) -> dict[str, Sheet]:
    scripts: dict[str, str] = {}
    hidden = set()
    found = {}
    rows: _Rows = []
    line = 1
    for element in elements(archive.open(_CONTENT), "style", "table-row", "table"):
        if element.tag == f"{_STYLE}style":
            name = element.get(f"{_STYLE}name")
            for properties in element:
                if properties.get(f"{_STYLE}text-position"):
                    scripts[name] = _script(properties.get(f"{_STYLE}text-position"))
                if properties.get(f"{_TABLE}display") == "false":
                    hidden.add(name)
        elif element.tag == f"{_TABLE}table-row":
            lines = range(line, line + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
            rows.append((lines, list(_cells(element, line, scripts))))
            line = lines.stop
        elif element.tag == f"{_TABLE}table":
            is_visible = element.get(f"{_TABLE}style-name") not in hidden
            found[element.get(f"{_TABLE}name", "")] = Sheet(is_visible, partial(_lines, rows))
            rows = []
            line = 1
    return found


def _lines(rows: _Rows) -> Iterator[Line]:
    for lines, stored in rows:
        if stored:
            if lines.stop > limits.SHEET_ROWS + 1 or stored[-1][0].stop > limits.SHEET_COLUMNS:
                raise ValueError(f"a sheet has over {limits.SHEET_ROWS:,} rows or {limits.SHEET_COLUMNS:,} columns")
            cells = {column: cell for columns, cell in stored for column in columns}
            yield from ((line, cells) for line in lines)


def _cells(row: Any, line: int, scripts: dict[str, str]) -> Iterator[tuple[range, Cell]]:
    column = 0
    for element in row.iterchildren(f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"):
        columns = range(column, column + int(element.get(f"{_TABLE}number-columns-repeated", 1)))
        column = columns.stop
        cell = _cell(element, scripts)
        if cell.shown and element.tag == f"{_TABLE}table-cell":
            yield columns, cell._replace(last_line=line + int(element.get(f"{_TABLE}number-rows-spanned", 1)) - 1)


def _cell(element: Any, scripts: dict[str, str]) -> Cell:
    runs: list[Run] = []
    for paragraph in element.iterchildren(f"{_TEXT}p"):
        runs += [("\n", ""), *_runs(paragraph, None, scripts)]
    shown = rich_text(runs[1:], scripts.get(element.get(f"{_TABLE}style-name"), ""))
    if not element.get(f"{_OFFICE}value"):
        values = (element.get(f"{_OFFICE}{kind}-value") for kind in ("string", "date", "time", "boolean"))
        return Cell(shown or next(filter(None, values), ""))
    number = float(element.get(f"{_OFFICE}value"))
    stored = plain_number(number)
    if shown in ("", repr(number)):  # pandas writes 1.0 for what a spreadsheet shows as 1
        return Cell(stored)
    is_rounded = re.sub(r"\D", "", stored).strip("0") not in re.sub(r"\D", "", shown)
    return Cell(shown, stored, stored if is_rounded else None)


def _runs(element: Any, script: str | None, scripts: dict[str, str]) -> Iterator[Run]:
    script = scripts.get(element.get(f"{_TEXT}style-name"), script)
    spaces = _SPACES.get(element.tag, "") * min(int(element.get(f"{_TEXT}c", 1)), _MOST_SPACES)
    yield spaces or element.text or "", script
    for child in element.iterchildren("*"):
        yield from _runs(child, script, scripts)
        yield child.tail or "", script


def _script(position: str) -> str:
    """A position is `super`, `sub` or a percentage of the line's height, and then a size."""
    height = position.split()[0].rstrip("%")
    offset = {"super": 1.0, "sub": -1.0}.get(height) or float(height)
    return "" if not offset else "sup" if offset > 0 else "sub"
