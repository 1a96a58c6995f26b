"""CSV, read as text: type sniffers turn the id 1.10 into 1.1, and NA into nothing."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mathtag.tasks.sources.columns import ColumnError, ColumnFinder, Layout
from mathtag.tasks.sources.table import Row, Table, open_text

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 30

csv.field_size_limit(2**31 - 1)


class Header(NamedTuple):
    names: list[str]
    layout: Layout
    separator: str
    last_line: int


class Record(NamedTuple):
    line: int
    cells: list[str] | None
    """None where a quote is never closed."""
    lines: list[str]


def read_delimited(path: Path, place: str, finder: ColumnFinder) -> Table | None:
    with open_text(path, place) as file:
        top = list(islice(file, HEADER_WITHIN_LINES))
    header = _find_header(top, place, finder)
    return header and Table(header.layout, _rows(path, place, header))


def _find_header(lines: list[str], place: str, finder: ColumnFinder) -> Header | None:
    """The widest row that names the columns. Only narrower rows, such as a title, may stand above it."""
    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines else None
    headers, refusals = [], []
    for separator in declared[1] if declared else SEPARATORS:
        widest = 0
        for record in islice(_records(lines, separator), 1 if declared else 0, None):
            width = sum(1 for cell in record.cells or [] if cell.strip())
            if width <= widest:
                continue
            widest, names = width, _distinct_names(record.cells or [])
            try:
                last_line = record.line + len(record.lines) - 1
                headers.append(Header(names, finder.find(names, place), separator, last_line))
            except ColumnError as error:
                refusals.append(((width > 1, -record.line, width), error))
    if headers:
        return max(headers, key=lambda header: (len(header.layout.interpreted()), -header.last_line, len(header.names)))
    if refusals:
        raise max(refusals, key=lambda refusal: refusal[0])[1]
    return None


def _distinct_names(cells: list[str]) -> list[str]:
    names: list[str] = []
    for number, cell in enumerate(cells, 1):
        name = cell.strip() or "column"
        names.append(name if cell.strip() and name not in names else f"{name}_{number}")
    return names


def _rows(path: Path, place: str, header: Header) -> Iterator[Row]:
    width = len(header.names)
    with open_text(path, place) as file:
        for line, cells, lines in _records(file, header.separator):
            if line <= header.last_line or not lines[0].strip():
                continue
            location = f"{place}:{line}"
            if cells is None:
                yield Row(location, {}, "a quote is never closed", lines[0].rstrip())
            elif width == 1:
                yield Row(location, {header.names[0]: header.separator.join(cells)})
            elif any(cell.strip() for cell in cells[width:]):
                problem = f'more cells than the header has; a text with "{header.separator}" in it needs quotes'
                yield Row(location, dict(zip(header.names, cells, strict=False)), problem, "".join(lines).rstrip())
            else:
                yield Row(location, dict(zip(header.names, cells, strict=False)))


def _records(lines: Iterable[str], separator: str) -> Iterator[Record]:
    """Parse CSV so that a stray quote costs its own line, rather than swallowing the rows after it."""
    source, taken, given_back = iter(lines), list[str](), deque[str]()

    def feed() -> Iterator[str]:
        while line := given_back.popleft() if given_back else next(source, ""):
            taken.append(line)
            yield line

    def parser(lines: Iterable[str], strict: bool) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    reader, number = parser(feed(), strict=True), 1
    while True:
        cells: list[str] | None
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            given_back.extendleft(reversed(taken[1:]))
            del taken[1:]
            cells = next(parser(taken, strict=False)) if taken[0].count('"') % 2 == 0 else None
            reader = parser(feed(), strict=True)
        yield Record(number, cells, taken.copy())
        number += len(taken)
        taken.clear()
