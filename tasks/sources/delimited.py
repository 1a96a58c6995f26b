"""CSV, read as text: type sniffers turn the id 1.10 into 1.1, and NA into nothing."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mathtag.core import progress
from mathtag.tasks.sources.columns import ColumnError, ColumnFinder, Layout
from mathtag.tasks.sources.table import Row, Table, open_text

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 30
BROKEN_CELL_WITHIN_LINES = 50

csv.field_size_limit(2**31 - 1)


class Header(NamedTuple):
    names: list[str]
    layout: Layout
    separator: str
    last_line: int
    titled: bool


class Record(NamedTuple):
    line: int
    cells: list[str] | None
    """None where the quotes make no sense."""
    lines: list[str]


def read_delimited(path: Path, place: str, finder: ColumnFinder) -> Table | None:
    with open_text(path, place) as file:
        top = list(islice(file, HEADER_WITHIN_LINES))
    header = _find_header(top, place, finder)
    if header and header.titled:
        _note_title(place, header.last_line)
    return header and Table(header.layout, _rows(path, place, header))


def _find_header(lines: list[str], place: str, finder: ColumnFinder) -> Header | None:
    """The row that names the most columns, under the separator that lets it."""
    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines else None
    headers, refusals = [], []
    for separator in declared[1] if declared else SEPARATORS:
        records = [record for record in _records(lines, separator) if _width(record)][1 if declared else 0 :]
        for index, record in enumerate(records):
            if index and not _heads_a_table(record, records[:index], records[index + 1 :]):
                continue
            names, last_line = _distinct_names(record.cells or []), record.line + len(record.lines) - 1
            try:
                headers.append(Header(names, finder.find(names, place), separator, last_line, titled=index > 0))
            except ColumnError as error:
                refusals.append(((_width(record) > 1, -record.line, _width(record)), error))
    if headers:
        return max(headers, key=lambda header: (len(header.layout.interpreted()), len(header.names), -header.last_line))
    if refusals:
        raise max(refusals, key=lambda refusal: refusal[0])[1]
    return None


def _width(record: Record) -> int:
    return sum(1 for cell in record.cells or [] if cell.strip())


def _heads_a_table(record: Record, above: list[Record], below: list[Record]) -> bool:
    """Whether the rows above can be a title: all are narrower, and nearly all below are as wide."""
    alike = sum(len(row.cells or []) == len(record.cells or []) for row in below)
    return max(map(_width, above)) < _width(record) and alike > 0.7 * len(below)


@cache  # a run opens a file twice
def _note_title(place: str, line: int) -> None:
    progress.note(f"{place}: the header is on line {line}. What stands above it is taken as a title.")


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
                yield Row(location, {}, "a quote is not closed, or not doubled inside a cell", "".join(lines).rstrip())
            elif width == 1:
                yield Row(location, {header.names[0]: cells[0] if len(cells) == 1 else "".join(lines).rstrip("\r\n")})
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
            deque(islice(feed(), BROKEN_CELL_WITHIN_LINES), maxlen=0)  # take lines, to look ahead
            extent = _broken_extent(taken, separator)
            given_back.extendleft(reversed(taken[extent:]))
            del taken[extent:]
            cells = next(parser(taken, strict=False)) if taken[0].count('"') % 2 == 0 else None
            reader = parser(feed(), strict=True)
        yield Record(number, cells, taken.copy())
        number += len(taken)
        taken.clear()


def _broken_extent(lines: list[str], separator: str) -> int:
    """How many lines a record with bad quotes has: up to the one that closes its open cell, else just the first."""
    if lines[0].count('"') % 2:
        between = re.escape(separator)
        for count, line in enumerate(lines[1:BROKEN_CELL_WITHIN_LINES], 2):
            if line.count('"') % 2:
                return count if re.search(rf'[^{between}]"(?:{between}[^"]*)?$', line.rstrip()) else 1
    return 1
