"""CSV, read as text: type sniffers turn the id 1.10 into 1.1, and NA into nothing."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, islice

from mathtag.core import limits
from mathtag.formats.readers.blocks import BLOCK_CHARACTERS, BLOCK_ROWS, Ordinary, in_blocks
from mathtag.formats.readers.header import HEADER_WITHIN_ROWS, Header, TopRow, find_header
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import CUT_OFF, Block, Finder, Row, Table

SEPARATORS = ",;\t|"
BROKEN_CELL_WITHIN_LINES = 50
# No header is longer, so huge cells need not be parsed under every separator.
HEADER_CHARACTERS = 100_000
# After so many rows with every cell, a last one with fewer is taken as cut off.
FEWEST_FULL_ROWS = 10

csv.field_size_limit(2**31 - 1)


Record = tuple[int, list[str] | None, list[str]]
"""The number of its first line, its cells unless the quotes make no sense, and its lines."""


@dataclass
class _Widths:
    """How many rows have had all the header's cells, and how many fewer."""

    cells: int
    full: int = 0
    short: int = 0

    def add(self, cells: list[str] | None) -> None:
        if cells is not None:
            self.full += len(cells) >= self.cells
            self.short += len(cells) < self.cells

    def is_stump(self, cells: list[str] | None) -> bool:
        """For a last row without a line break. People leave out empty cells, and a program that wrote many does not."""
        if cells is None:
            return True
        return len(cells) < self.cells and self.full >= FEWEST_FULL_ROWS and not self.short


def read_delimited(file: InputFile, finder: Finder) -> list[Table]:
    from_first = dropwhile(lambda numbered: not numbered[1].strip(f"{SEPARATORS} \r\n"), enumerate(file.lines()))
    numbered = [(index, line[:HEADER_CHARACTERS]) for index, line in islice(from_first, HEADER_WITHIN_ROWS)]
    top, above, separators = [line for _, line in numbered], numbered[0][0] if numbered else 0, SEPARATORS
    if top and (declared := re.fullmatch(r'"?sep=(.)"?[\s,;]*', top[0], re.IGNORECASE)):
        top[0], separators = "\n", declared[1]
    readings = (
        [
            TopRow(above + at, above + at + len(lines) - 1, cells or [])
            for at, cells, lines in _records(top, separator, deque())
        ]
        for separator in separators
    )
    header = find_header(readings, file.place, finder)
    return [Table(header.layout, _parts(file, header, separators[header.reading]))] if header else []


def _parts(file: InputFile, header: Header, separator: str) -> Iterator[Block | Row]:
    """A stretch of lines is parsed in one go. Where that shows anything odd, it is parsed again record by record."""
    source, waiting, number, widths = file.lines(), deque[str](), 1, _Widths(len(header.names))
    has_line_breaks_in_cells = False
    while _topped_up(waiting, source):
        rows, starts = _well_formed(waiting, separator, number)
        has_line_breaks_in_cells |= starts[-1] - number > len(rows)
        if number > header.row.last_line and (columns := _columns(rows, header)):
            widths.full += len(rows)
            yield Block([f"{file.place}:{line}" for line in starts[:-1]], columns)
            waiting, number = deque(islice(waiting, starts[-1] - number, None)), starts[-1]
            continue
        records, end = [], number + len(waiting)
        for line, cells, lines in _records(source, separator, waiting, number, has_line_breaks_in_cells):
            records.append((line, cells, lines))
            if (number := line + len(lines)) >= end:
                break
        yield from in_blocks(_rows(records, file.place, header, separator, widths), file.place)


def _topped_up(waiting: deque[str], source: Iterator[str]) -> bool:
    room = BLOCK_CHARACTERS - sum(map(len, waiting))
    for line in islice(source, max(BLOCK_ROWS - len(waiting), 0) if room > 0 else 0):
        waiting.append(line)
        if (room := room - len(line)) <= 0:
            break
    return bool(waiting)


def _well_formed(lines: Collection[str], separator: str, number: int) -> tuple[list[list[str]], list[int]]:
    """The records before any that is broken or unfinished; and the line of each, and of what follows them."""
    rows, starts = [], [number]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    if sum(map(len, lines)) <= limits.LINE_CHARACTERS:
        with suppress(csv.Error):
            for cells in reader:
                rows.append(cells)
                starts.append(number + reader.line_num)
    return rows, starts


def _columns(rows: list[list[str]], header: Header) -> dict[str, Sequence[str]] | None:
    """None unless every row is as wide as the header, and surely no filler."""
    if set(map(len, rows)) != {len(header.names)} or header.row.cells in rows:
        return None
    columns: dict[str, Sequence[str]] = dict(zip(header.names, zip(*rows, strict=True), strict=True))
    return columns if any(all(map(str.strip, cells)) for cells in columns.values()) else None


def _rows(
    records: Iterable[Record], place: str, header: Header, separator: str, widths: _Widths
) -> Iterator[Ordinary | Row]:
    names = header.names
    for line, cells, lines in records:
        if line <= header.row.last_line or (cells is not None and header.is_filler(cells)):
            continue
        if not lines[-1].endswith(("\n", "\r")) and widths.is_stump(cells):
            yield Row(f"{place}:{line}", {}, CUT_OFF, "".join(lines))
            continue
        widths.add(cells)
        if cells is not None and len(cells) <= len(names):
            named = names if len(cells) == len(names) else names[: len(cells)]
            yield line, named, cells, len("".join(lines))
            continue
        location = f"{place}:{line}"
        if cells is None:
            yield Row(location, {}, "a quote is not closed, or not doubled inside a cell", "".join(lines).rstrip())
        elif len(names) == 1:
            yield Row(location, {names[0]: "".join(lines).rstrip("\r\n")})
        elif any(cell.strip() for cell in cells[len(names) :]):
            problem = f'more cells than the header has; a text with "{separator}" in it needs quotes'
            yield Row(location, dict(zip(names, cells, strict=False)), problem, "".join(lines).rstrip())
        else:
            yield line, names, cells[: len(names)], len("".join(lines))


def _records(
    lines: Iterable[str],
    separator: str,
    given_back: deque[str],
    number: int = 1,
    has_line_breaks_in_cells: bool = False,
) -> Iterator[Record]:
    """Parse CSV so that a stray quote costs its own line, rather than swallowing the rows after it.

    The lines in `given_back` come first, and those that were only looked at are put there.
    """
    source, taken = iter(lines), list[str]()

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

    reader = parser(feed(), strict=True)
    while True:
        cells: list[str] | None
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "end of data" in str(error) and _ends_inside_a_cell(taken, separator, has_line_breaks_in_cells):
                yield number, None, [*taken[:-1], taken[-1].rstrip("\r\n")]  # that line break ends no row
                return
            deque(islice(feed(), BROKEN_CELL_WITHIN_LINES), maxlen=0)  # take lines, to look ahead
            extent = _broken_extent(taken, separator)
            given_back.extendleft(reversed(taken[extent:]))
            del taken[extent:]
            cells = next(parser(taken, strict=False)) if taken[0].count('"') % 2 == 0 else None
            reader = parser(feed(), strict=True)
        yield number, cells, taken.copy()
        number += len(taken)
        taken.clear()


def _ends_inside_a_cell(lines: list[str], separator: str, has_line_breaks_in_cells: bool) -> bool:
    """Whether a quote that is open at the end of the file shows a cut, and not a stray quote above whole rows."""
    if len(lines) > BROKEN_CELL_WITHIN_LINES or sum(map(len, lines)) > limits.LINE_CHARACTERS:
        return False
    looks_like_rows = len(lines) > 1 and all(separator in line for line in lines[1:])
    return has_line_breaks_in_cells or not (looks_like_rows or lines[-1].endswith(("\n", "\r")))


def _broken_extent(lines: list[str], separator: str) -> int:
    """How many lines a record with bad quotes has: up to the one that closes its open cell, else just the first."""
    if lines[0].count('"') % 2:
        between = re.escape(separator)
        for count, line in enumerate(lines[1:BROKEN_CELL_WITHIN_LINES], 2):
            if line.count('"') % 2:
                return count if re.search(rf'[^{between}]"(?:{between}[^"]*)?$', line.rstrip()) else 1
    return 1
