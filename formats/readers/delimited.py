"""CSV, read as text: type sniffers turn the id 1.10 into 1.1, and NA into nothing."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, dropwhile, islice

from mathtag.core import limits
from mathtag.formats.readers.header import HEADER_WITHIN_ROWS, Header, TopRow, find_header
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import CUT_OFF, Finder, GoodRow, Row, Table, in_blocks

SEPARATORS = ",;\t|"
BROKEN_CELL_WITHIN_LINES = 50
# No header is longer, so huge cells need not be parsed under every separator.
HEADER_CHARACTERS = 100_000
# After this many rows that have every cell, a last row with fewer is taken as cut off.
MIN_FULL_ROWS = 10

csv.field_size_limit(2**31 - 1)


def recognizes(file: InputFile) -> bool:
    """Any text is CSV, unless it is a web page or XML."""
    start = file.first_text()
    return start.count("\0") <= 10 and not re.match(r"%PDF|<(?:!doctype|html|\?xml|table)", start, re.IGNORECASE)


def read(file: InputFile, finder: Finder) -> list[Table]:
    lines = dropwhile(lambda numbered: not numbered[1].strip(f"{SEPARATORS} \r\n"), enumerate(file.lines(), 1))
    top = {number: line[:HEADER_CHARACTERS] for number, line in islice(lines, HEADER_WITHIN_ROWS)}
    start = min(top, default=1)
    declared = re.fullmatch(r'"?sep=(.)"?[\s,;]*', top.get(start, ""), re.IGNORECASE)
    if declared:
        top[start] = "\n"
    readings = {}
    for separator in declared[1] if declared else SEPARATORS:
        records = _records(top.values(), separator, start)
        readings[separator] = [TopRow(first, last, cells or []) for first, last, cells, _ in records]
    header = find_header(readings, file.place, finder)
    return [Table(header.layout, in_blocks(_rows(file, header), file.place))] if header else []


def _rows(file: InputFile, header: Header) -> Iterator[GoodRow | Row]:
    names = header.names
    width = len(names)
    full_rows = short_rows = 0
    records = _records(file.lines(), header.separator)
    for line, _, cells, written in dropwhile(lambda record: record[0] <= header.row.last_line, records):
        if cells is not None and header.is_filler(cells):
            continue
        if cells is not None and len(cells) == width:
            full_rows += 1
            yield line, names, cells, len(written)
            continue
        location = f"{file.place}:{line}"
        is_short = cells is not None and len(cells) < width
        # People leave out a row's last empty cells, but a program that wrote many full rows does not.
        is_unfinished = cells is None or (is_short and full_rows >= MIN_FULL_ROWS and not short_rows)
        if is_unfinished and not written.endswith(("\n", "\r")):
            yield Row(location, {}, CUT_OFF, written)
        elif cells is None:
            yield Row(location, {}, "a quote is not closed, or not doubled inside a cell", written.rstrip())
        elif width == 1:
            yield line, names, [written.rstrip("\r\n")], len(written)
        elif any(map(str.strip, cells[width:])):
            problem = f'more cells than the header has; a text with "{header.separator}" in it needs quotes'
            yield Row(location, dict(zip(names, cells, strict=False)), problem, written.rstrip())
        else:
            short_rows += is_short
            full_rows += not is_short
            yield line, names[: len(cells)], cells[:width], len(written)


def _records(lines: Iterable[str], separator: str, number: int = 1) -> Iterator[tuple[int, int, list[str] | None, str]]:
    """Yield each record's first and last line number, its cells (None if its quotes are broken) and its text.

    A stray quote costs only its own record: the lines that it swallowed are parsed again.
    """
    parse = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    unread = iter(lines)
    swallowed: Iterator[str] = iter([])
    taken: list[str] = []
    has_multiline_cells = False
    while True:
        try:
            for cells in parse(_remembered(chain(swallowed, unread), taken), strict=True):
                count = len(taken)
                yield number, number + count - 1, cells, "".join(taken)
                has_multiline_cells |= count > 1
                number += count
                taken.clear()
            return
        except csv.Error as error:
            if "end of data" in str(error) and _is_cut_off(taken, separator, has_multiline_cells):
                yield number, number + len(taken) - 1, None, "".join(taken).rstrip("\r\n")  # this ends no row
                return
        taken += islice(chain(swallowed, unread), BROKEN_CELL_WITHIN_LINES)
        count = _broken_line_count(taken, separator)
        broken = taken[:count]
        has_paired_quotes = broken[0].count('"') % 2 == 0
        yield number, number + count - 1, next(parse(broken)) if has_paired_quotes else None, "".join(broken)
        number += count
        swallowed = iter([*taken[count:], *swallowed])
        taken.clear()


def _remembered(lines: Iterable[str], taken: list[str]) -> Iterator[str]:
    """Yield the lines and add them to `taken`. Stop before an open quote draws the whole file into memory."""
    size = 0
    for line in lines:
        size = size + len(line) if taken else 0
        taken.append(line)
        if size > limits.LINE_CHARACTERS:
            return
        yield line


def _is_cut_off(lines: list[str], separator: str, has_multiline_cells: bool) -> bool:
    """Whether a quote that is open at the end of the file shows a cut, rather than a stray quote above whole rows."""
    if len(lines) > BROKEN_CELL_WITHIN_LINES or sum(map(len, lines)) > limits.LINE_CHARACTERS:
        return False
    looks_like_rows = len(lines) > 1 and all(separator in line for line in lines[1:])
    return has_multiline_cells or not (looks_like_rows or lines[-1].endswith(("\n", "\r")))


def _broken_line_count(lines: list[str], separator: str) -> int:
    """Count the lines of a record with bad quotes: up to the one that closes its open cell, or else just the first."""
    if lines[0].count('"') % 2:
        between = re.escape(separator)
        for count, line in enumerate(lines[1:BROKEN_CELL_WITHIN_LINES], 2):
            if line.count('"') % 2:
                return count if re.search(rf'[^{between}]"(?:{between}[^"]*)?$', line.rstrip()) else 1
    return 1
