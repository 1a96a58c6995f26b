"""CSV, read as text: type sniffers turn the id 1.10 into 1.1, and NA into nothing."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from typing import NamedTuple

from mathtag.core import limits
from mathtag.tasks.sources.formats.header import HEADER_WITHIN_ROWS, Header, TopRow, find_header
from mathtag.tasks.sources.formats.stream import InputFile
from mathtag.tasks.sources.formats.table import Finder, Row, Table

SEPARATORS = ",;\t|"
BROKEN_CELL_WITHIN_LINES = 50
# No header is longer, so huge cells need not be parsed under every separator.
HEADER_CHARACTERS = 100_000

csv.field_size_limit(2**31 - 1)


class Record(NamedTuple):
    line: int
    cells: list[str] | None
    """None where the quotes make no sense."""
    lines: list[str]


def read_delimited(file: InputFile, finder: Finder) -> list[Table]:
    from_first = dropwhile(lambda numbered: not numbered[1].strip(f"{SEPARATORS} \r\n"), enumerate(file.lines()))
    numbered = [(index, line[:HEADER_CHARACTERS]) for index, line in islice(from_first, HEADER_WITHIN_ROWS)]
    top, above, separators = [line for _, line in numbered], numbered[0][0] if numbered else 0, SEPARATORS
    if top and (declared := re.fullmatch(r'"?sep=(.)"?[\s,;]*', top[0], re.IGNORECASE)):
        top[0], separators = "\n", declared[1]
    readings = (
        [TopRow(above + at, above + at + len(lines) - 1, cells or []) for at, cells, lines in _records(top, separator)]
        for separator in separators
    )
    header = find_header(readings, file.place, finder)
    return [Table(header.layout, _rows(file, header, separators[header.reading]))] if header else []


def _rows(file: InputFile, header: Header, separator: str) -> Iterator[Row]:
    names = header.names
    for line, cells, lines in _records(file.lines(), separator):
        if line <= header.row.last_line or (cells is not None and header.is_filler(cells)):
            continue
        location = f"{file.place}:{line}"
        if cells is None:
            yield Row(location, {}, "a quote is not closed, or not doubled inside a cell", "".join(lines).rstrip())
        elif len(names) == 1:
            yield Row(location, {names[0]: cells[0] if len(cells) == 1 else "".join(lines).rstrip("\r\n")})
        elif any(cell.strip() for cell in cells[len(names) :]):
            problem = f'more cells than the header has; a text with "{separator}" in it needs quotes'
            yield Row(location, dict(zip(names, cells, strict=False)), problem, "".join(lines).rstrip())
        else:
            yield Row(location, dict(zip(names, cells, strict=False)))


def _records(lines: Iterable[str], separator: str) -> Iterator[Record]:
    """Parse CSV so that a stray quote costs its own line, rather than swallowing the rows after it."""
    source, taken, given_back = iter(lines), list[str](), deque[str]()

    def feed() -> Iterator[str]:
        size = 0
        while line := given_back.popleft() if given_back else next(source, ""):
            size = size + len(line) if taken else 0
            taken.append(line)
            if size > limits.LINE_CHARACTERS:
                return  # a quote that never closes must not draw the whole file into memory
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
