"""Finding the header among the first rows of a CSV file or a sheet."""

from collections.abc import Sequence
from typing import NamedTuple

from mathtag.formats.readers.cells import KEPT_CHARACTERS
from mathtag.formats.readers.table import ColumnError, Finder, Layout, note_once

HEADER_WITHIN_ROWS = 50
MAX_TITLE_ROWS = 20


class TopRow(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]

    @property
    def width(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())


class Header(NamedTuple):
    row: TopRow
    names: list[str]
    layout: Layout
    has_title: bool
    separator: str

    def is_filler(self, cells: Sequence[str]) -> bool:
        """Whether a row is empty, or repeats the header because exports were joined."""
        return not "".join(cells).strip() or (cells == self.row.cells and len(cells) > 1)


def find_header(readings: dict[str, list[TopRow]], place: str, finder: Finder) -> Header | None:
    """Find the row that names the most known columns, or None if all rows are empty.

    `readings` has a file's first rows as each possible separator splits them.
    """
    headers: list[Header] = []
    doubtful: list[Header] = []
    refusals: dict[tuple[int, ...], ColumnError] = {}
    for separator, top in readings.items():
        rows = [row for row in top if row.width]
        for index, row in enumerate(rows[: MAX_TITLE_ROWS + 1]):
            names = _distinct_names(row.cells)
            above = rows[:index]
            stands_out = not above or _heads_a_table(row, above, rows[index + 1 :])
            try:
                header = Header(row, names, finder.find(names, place), bool(above), separator)
            except ColumnError as error:
                if stands_out:  # the error to show is that of the first row with several cells
                    refusals.setdefault((row.width > 1, -row.first_line, row.width), error)
                continue
            if stands_out:
                headers.append(header)
            elif header.layout["id"] or _heads_one_column(row, above):
                doubtful.append(header)
        if any(header.layout["id"] for header in headers):
            break  # no other separator would do better
    # A title may itself read as a header, as "Problem, set 3" does, but then the real one names an id too.
    headers += [header for header in doubtful if header.layout["id"] or not headers]
    if not headers:
        if refusals:
            raise refusals[max(refusals)]
        return None
    best = max(headers, key=lambda header: (len(header.layout.filled), header.row.width, -header.row.last_line))
    written = [cell.strip() for cell in best.row.cells]
    for name in best.layout["text"] + best.layout["id"]:
        if written.count(name) > 1:
            raise ColumnError(f'{place}: {written.count(name)} columns are named "{name}".\nRename all but one.')
    if best.has_title:
        note_once(f"{place}: the header is on line {best.row.last_line}. What stands above it is taken as a title.")
    return best


def _heads_a_table(row: TopRow, above: list[TopRow], below: list[TopRow]) -> bool:
    """Whether the rows above can be a title: all are narrower, and nearly all rows below are as wide."""
    alike = sum(len(other.cells) == len(row.cells) for other in below)
    return max(other.width for other in above) < row.width and alike > 0.7 * len(below)


def _heads_one_column(row: TopRow, above: list[TopRow]) -> bool:
    """Whether a single column has a title above it: one line, or several that an empty line sets off."""
    return row.width == 1 and (len(above) == 1 or above[-1].last_line + 1 < row.first_line)


def _distinct_names(cells: list[str]) -> list[str]:
    """Add the column's number to a name that is blank or repeated. A huge name is cut, since each row keeps it."""
    names: dict[str, None] = {}
    for number, name in enumerate((cell.strip()[:KEPT_CHARACTERS] for cell in cells), 1):
        names[name if name and name not in names else f"{name or 'column'}_{number}"] = None
    return list(names)
