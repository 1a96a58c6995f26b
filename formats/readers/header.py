"""Finding the header among the first rows of a CSV file or a sheet."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mathtag.formats.readers.table import ColumnError, Finder, Layout, note_once

HEADER_WITHIN_ROWS = 50
MOST_TITLE_ROWS = 20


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
    titled: bool
    reading: int
    """Which of the readings it was found in."""

    def is_filler(self, cells: Sequence[str]) -> bool:
        """An empty row, or the header again, as where exports were joined."""
        return not any(map(str.strip, cells)) or (len(cells) > 1 and cells == self.row.cells)


def find_header(readings: Iterable[Sequence[TopRow]], place: str, finder: Finder) -> Header | None:
    """The row that names the most columns, in any reading of the first rows. None if they are all empty."""
    headers, doubtful, refusals = list[Header](), list[Header](), []
    for reading, top in enumerate(readings):
        rows = [row for row in top if row.width]
        for index, row in enumerate(rows[: MOST_TITLE_ROWS + 1]):
            names, above, below = _distinct_names(row.cells), rows[:index], rows[index + 1 :]
            stands_out = not above or _heads_a_table(row, above, below)
            try:
                layout = finder.find(names, place)
            except ColumnError as error:
                if stands_out:
                    refusals.append(((row.width > 1, -row.first_line, row.width), error))
                continue
            if stands_out or layout["id"] or _heads_one_column(row, above):
                (headers if stands_out else doubtful).append(Header(row, names, layout, bool(above), reading))
        if any(header.layout["id"] for header in headers):
            break  # no other separator would do better
    # A title may itself read as a header, as "Problem, set 3" does, but then the real one names an id too.
    headers += [header for header in doubtful if header.layout["id"] or not headers]
    if not headers:
        if refusals:
            raise max(refusals, key=lambda refusal: refusal[0])[1]
        return None
    header = max(headers, key=lambda found: (len(found.layout.filled), found.row.width, -found.row.last_line))
    _refuse_twins(header, place)
    if header.titled:
        note_once(f"{place}: the header is on line {header.row.last_line}. What stands above it is taken as a title.")
    return header


def _heads_a_table(row: TopRow, above: list[TopRow], below: list[TopRow]) -> bool:
    """Whether the rows above can be a title: all are narrower, and nearly all below are as wide."""
    alike = sum(len(other.cells) == len(row.cells) for other in below)
    return max(other.width for other in above) < row.width and alike > 0.7 * len(below)


def _heads_one_column(row: TopRow, above: list[TopRow]) -> bool:
    """Without other columns to go by, a title is one line, or is set off by an empty one."""
    return row.width == 1 and (len(above) == 1 or above[-1].last_line + 1 < row.first_line)


def _distinct_names(cells: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip() or "column"
        names[name if cell.strip() and name not in names else f"{name}_{number}"] = None
    return list(names)


def _refuse_twins(header: Header, place: str) -> None:
    written = [cell.strip() for cell in header.row.cells]
    for name in header.layout["text"] + header.layout["id"]:
        if written.count(name) > 1:
            raise ColumnError(f'{place}: {written.count(name)} columns are named "{name}".\nRename all but one.')
