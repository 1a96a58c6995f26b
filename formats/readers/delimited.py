"""CSV, read as text: type sniffers turn the id 1.10 into 1.1, and NA into nothing."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import chain, dropwhile, islice

from mathtag.core import limits
from mathtag.core.errors import InputError
from mathtag.formats.readers.cells import unescaped
from mathtag.formats.readers.header import HEADER_WITHIN_ROWS, Header, TopRow, find_header
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import CUT_OFF, Finder, GoodRow, Row, Table, in_blocks

SEPARATORS = ",;\t|"
BROKEN_CELL_WITHIN_LINES = 50
# No header is longer, so huge cells need not be parsed under every separator.
HEADER_CHARACTERS = 100_000
# After this many rows that have every cell, a last row with fewer is taken as cut off.
MIN_FULL_ROWS = 10

_MAY_BE_ESCAPED = re.compile(r"'[\s=+\-@]")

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
    _check_header_length(top.get(start, ""), f"{file.place}:{start}")
    readings = {}
    for separator in declared[1] if declared else SEPARATORS:
        records = _records(top.values(), separator, start)
        readings[separator] = [TopRow(first, last, cells or []) for first, last, cells, _ in records]
    header = find_header(readings, file.place, finder)
    if not header:
        return []
    _check_header_length(top.get(header.row.last_line, ""), f"{file.place}:{header.row.last_line}")
    below = [row.cells for row in readings[header.separator] if row.first_line > header.row.last_line and row.width]
    return [Table(header.layout, in_blocks(_rows(file, header, below), file.place))]


def _check_header_length(line: str, location: str) -> None:
    if len(line) >= HEADER_CHARACTERS:
        raise InputError(
            f"{location}: the header has more than {HEADER_CHARACTERS:,} characters: "
            "too many columns, or too long a name.\nExport only the columns that are needed, or use JSON Lines."
        )


def _rows(file: InputFile, header: Header, first_rows: list[list[str]]) -> Iterator[GoodRow | Row]:
    names = header.names
    width = len(names)
    full_rows = short_rows = 0
    filler_starts = ("", header.row.cells[0].strip())
    is_spilled = _spill_test(header, first_rows)
    records = _records(file.lines(), header.separator, width=width)
    for line, _, cells, written in dropwhile(lambda record: record[0] <= header.row.last_line, records):
        if cells is not None:
            if (not cells or cells[0].strip() in filler_starts) and header.is_filler(cells):
                continue
            if "'" in written and _MAY_BE_ESCAPED.search(written):
                cells[:] = map(unescaped, cells)
            if len(cells) == width:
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
            yield line, names, [unescaped(written.rstrip("\r\n"))], len(written)
        elif not is_short and is_spilled(cells, written):
            problem = f'more cells than the header has; a text with "{header.separator}" in it needs quotes'
            yield Row(location, dict(zip(names, cells, strict=False)), problem, written.rstrip())
        else:
            short_rows += is_short
            full_rows += not is_short
            yield line, names[: len(cells)], cells[:width], len(written)


def _spill_test(header: Header, first_rows: list[list[str]]) -> Callable[[list[str], str], bool]:
    """Make a test of whether a row has too many cells because a text spilled over, and not from a trailing separator.

    Empty cells at the end are harmless if every row has them, or if the other cells look as they do in the first rows.
    """
    width = len(header.names)
    usual_length = min((len(cells) for cells in first_rows if len(cells) >= width), default=width)
    usual_rows = [cells for cells in first_rows if len(cells) == usual_length]
    position = header.names.index((header.layout["text"] or header.names)[0])
    separator = header.separator

    @cache
    def usual_shapes() -> set[tuple[int, str]]:
        return {shape for cells in usual_rows for shape in enumerate(map(_shape, cells))}

    def is_spilled(cells: list[str], written: str) -> bool:
        text, following = cells[position : position + 2]
        if any(map(str.strip, cells[width:])):
            return True
        if following and f"{text}{separator} " in written and f"{separator} {text}" not in written:
            return True
        has_usual_length = len(cells) == usual_length
        number_goes_on = r"\d{3}[ .,?]" if has_usual_length else r"\d+(?![\w.])"
        if text[-1:].isdigit() and f"{text}," in written and re.match(number_goes_on, following):
            return True
        later = (shape for shape in enumerate(map(_shape, cells)) if shape[0] > position and shape[1])
        return not (has_usual_length or usual_shapes().issuperset(later))

    return is_spilled


def _shape(cell: str) -> str:
    """Reduce `4.NBT.B.4` to `0.a.a.0`, and any words to `a`."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+(?: [^\W\d]+)*", "a", cell.strip()))


def _records(
    lines: Iterable[str], separator: str, number: int = 1, width: int = 0
) -> Iterator[tuple[int, int, list[str] | None, str]]:
    """Yield each record's first and last line number, its cells (None if its quotes are broken) and its text.

    A stray quote costs only its own record: the lines that it swallowed are parsed again. `width` is the header's.
    """
    parse = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    unread = iter(lines)
    swallowed: deque[str] = deque()
    taken: list[str] = []
    has_multiline_cells = False
    failed_at = 0

    def remembered() -> Iterator[str]:
        """Yield lines and add them to `taken`. Stop before an open quote draws the whole file into memory."""
        size = 0
        for line in _again(swallowed, unread):
            size = size + len(line) if taken else 0
            taken.append(line)
            # A quote that is open among lines where an earlier one failed would fail at the same place.
            if size and (size > limits.LINE_CHARACTERS or number < failed_at):
                return
            yield line

    while True:
        has_swallowed_rows = False
        try:
            for cells in parse(remembered(), strict=True):
                count = len(taken)
                if count > 1:
                    has_swallowed_rows = _swallows_rows(taken, cells, separator, width)
                    if has_swallowed_rows:
                        break
                    has_multiline_cells = True
                yield number, number + count - 1, cells, "".join(taken)
                number += count
                taken.clear()
            else:
                return
        except csv.Error as error:
            is_at_end = "end of data" in str(error) and number >= failed_at
            if is_at_end and _is_cut_off(taken, separator, has_multiline_cells):
                yield number, number + len(taken) - 1, None, "".join(taken).rstrip("\r\n")  # this ends no row
                return
        failed_at = max(failed_at, number + len(taken) - 1)
        taken += islice(_again(swallowed, unread), BROKEN_CELL_WITHIN_LINES)
        first = taken[0]
        # Many programs write TSV without quoting, so that a quote is a character like any other.
        if separator == "\t" and _are_rows(taken[:2], separator, width) and not re.search(r'" +(?:\t|$)', first):
            count = 1
            repaired = first.rstrip("\r\n").split(separator)
        else:
            count = 1 if has_swallowed_rows else _broken_line_count(taken, separator)
            repaired = [] if first.count('"') % 2 else next(parse(taken[:count]))
        yield number, number + count - 1, repaired or None, "".join(taken[:count])
        number += count
        swallowed.extendleft(reversed(taken[count:]))
        taken.clear()


def _again(swallowed: deque[str], unread: Iterator[str]) -> Iterator[str]:
    return chain((swallowed.popleft() for _ in range(len(swallowed))), unread)


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether each line has as many cells as the header, if quotes mean nothing."""
    return width > 1 and all(line.count(separator) == width - 1 for line in lines if line.strip())


def _swallows_rows(lines: list[str], cells: list[str], separator: str, width: int) -> bool:
    """Whether a cell of several lines is really a stray quote, whole rows, and an inch mark that seems to close it."""
    if not any(separator in cell for cell in cells) or any('""' in line for line in lines):
        return False
    are_full = _are_rows(lines, separator, width)
    if separator == "\t":
        are_short = all(0 < line.lstrip().count("\t") < width for line in lines if line.strip())
        is_table_of_numbers = re.fullmatch(r'[\d\s.,/$?_-]*"\s*', lines[-1])
        return (are_full or are_short) and not is_table_of_numbers
    row = re.compile(rf"[\w.-]+{re.escape(separator)}[^\W\d]")
    return are_full and bool(re.search(r'\d"', lines[-1])) and all(map(row.match, lines[1:]))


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
