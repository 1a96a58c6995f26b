"""What every reader takes and returns: it is given a `Finder`, and returns `Table`s of rows in `Block`s."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Protocol

from mathtag.core import progress
from mathtag.core.errors import InputError

# Larger blocks are slower: they keep the garbage collector busy.
BLOCK_ROWS = 512
BLOCK_CHARACTERS = 2**20
NAMES_SHOWN = 12
CUT_OFF = "the file ends in the middle of this row"


class ColumnError(InputError):
    """A table lacks a column that is needed."""


class HelpSheet(ColumnError):
    """A sheet is known to hold no content, so it is left out without a note."""


@dataclass(frozen=True)
class Layout:
    """The names of a table's columns by role, such as "id" or "text"."""

    roles: dict[str, list[str]]

    def __getitem__(self, role: str) -> list[str]:
        return self.roles.get(role, [])

    @property
    def filled(self) -> set[str]:
        """The roles that have a column."""
        return {role for role, names in self.roles.items() if names}


class Finder(Protocol):
    def find(self, names: Sequence[str], place: str) -> Layout:
        """Give a header's columns their roles. Raise `ColumnError` if a needed one is missing."""


class Row(NamedTuple):
    location: str
    values: dict[str, Any]
    problem: str | None = None
    """Why the row cannot be read. `unread` then holds it as it was written."""
    unread: str = ""


class Block(NamedTuple):
    """Consecutive rows with the same names, held by column for speed. A row with a problem is a block by itself."""

    locations: list[str]
    columns: Mapping[str, Sequence[Any]]
    problem: str | None = None
    unread: str = ""

    @classmethod
    def of(cls, row: Row) -> "Block":
        return cls([row.location], {name: [value] for name, value in row.values.items()}, row.problem, row.unread)

    def rows(self) -> Iterator[Row]:
        for location, *values in zip(self.locations, *self.columns.values(), strict=True):
            yield Row(location, dict(zip(self.columns, values, strict=True)), self.problem, self.unread)


class Table(NamedTuple):
    layout: Layout
    blocks: Iterator[Block]


GoodRow = tuple[int, list[str], Collection[Any], int]
"""A row's number, names, values and size in characters. A plain tuple is much cheaper to make than a `Row`."""


def in_blocks(rows: Iterable[GoodRow | Row], place: str) -> Iterator[Block]:
    """Gather good rows into blocks. A `Row` keeps its place between them."""
    held: list[GoodRow] = []
    size = 0
    for row in rows:
        if held and (
            isinstance(row, Row) or row[1] != held[0][1] or len(held) == BLOCK_ROWS or size > BLOCK_CHARACTERS
        ):
            yield _block(held, place)
            held = []
            size = 0
        if isinstance(row, Row):
            yield Block.of(row)
        else:
            held.append(row)
            size += row[3]
    if held:
        yield _block(held, place)


def _block(rows: list[GoodRow], place: str) -> Block:
    numbers, names, values, _ = zip(*rows, strict=True)
    columns = zip(*values, strict=True)
    return Block([f"{place}:{number}" for number in numbers], dict(zip(names[0], columns, strict=True)))


def content_tables(parts: dict[str, Table | ColumnError], place: str) -> list[Table]:
    """Choose the sheets of a workbook, or the lists of a document, that hold content rather than notes or a legend."""
    tables = {name: part for name, part in parts.items() if isinstance(part, Table)}
    errors = [part for part in parts.values() if isinstance(part, ColumnError)]
    if errors and not tables:
        raise errors[0]
    best = max((table.layout for table in tables.values()), key=lambda layout: len(layout.filled), default=Layout({}))
    taken = [name for name, table in tables.items() if all(table.layout[role] == best[role] for role in ("id", "text"))]
    skipped = [name for name, part in parts.items() if name not in taken and not isinstance(part, HelpSheet)]
    if skipped:
        note_once(f"{place}: read {listed(taken)}, and left out {listed(skipped)}, whose columns differ.")
    return [tables[name] for name in taken]


def cut_off_error(location: str) -> InputError:
    return InputError(
        f"{location}: {CUT_OFF}, so it looks cut off.\n"
        "Export or copy it again. If it is whole, end its last line with a line break."
    )


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(f'"{name[:40]}"' for name in names[:NAMES_SHOWN])
    return f"{shown}, ..." if len(names) > NAMES_SHOWN else shown


@cache  # a run opens a file several times
def note_once(message: str) -> None:
    progress.note(message)
