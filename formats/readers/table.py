"""What every file reader is given, and gives back."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Protocol

from mathtag.core import progress
from mathtag.core.errors import InputError

_MOST_NAMES_SHOWN = 12

# The problem of a row that is only a stump. The rows after it are missing.
CUT_OFF = "the file ends in the middle of this row"


class ColumnError(InputError):
    """A column that is needed is not there."""


class KnownAside(ColumnError):
    """A sheet that is known to hold no content, so that leaving it out needs no word."""


@dataclass(frozen=True)
class Layout:
    """A table's columns, by the job they do. A job that no column does has an empty list."""

    jobs: dict[str, list[str]]

    def __getitem__(self, job: str) -> list[str]:
        return self.jobs.get(job, [])

    @property
    def filled(self) -> set[str]:
        return {job for job, names in self.jobs.items() if names}


class Finder(Protocol):
    def find(self, names: Sequence[str], place: str) -> Layout:
        """The layout of a header. Raises `ColumnError` if it lacks a column that is needed."""


class Row(NamedTuple):
    location: str
    values: dict[str, Any]
    problem: str | None = None
    """Why the row is no record. Its whole content is then in `unread`."""
    unread: str = ""


class Block(NamedTuple):
    """Rows that follow each other, with the same names and no problem."""

    locations: list[str]
    columns: dict[str, Sequence[Any]]

    def rows(self) -> Iterator[Row]:
        for location, *values in zip(self.locations, *self.columns.values(), strict=True):
            yield Row(location, dict(zip(self.columns, values, strict=True)))


class Table(NamedTuple):
    layout: Layout
    parts: Iterator[Block | Row]


def rows_from(part: Block | Row) -> Iterable[Row]:
    return part.rows() if isinstance(part, Block) else [part]


def cut_off_error(location: str) -> InputError:
    return InputError(
        f"{location}: {CUT_OFF}, so it looks cut off.\n"
        "Export or copy it again. If it is whole, end its last line with a line break."
    )


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(f'"{name[:40]}"' for name in names[:_MOST_NAMES_SHOWN])
    return f"{shown}, ..." if len(names) > _MOST_NAMES_SHOWN else shown


@cache  # a run opens a file twice
def note_once(message: str) -> None:
    progress.note(message)


def content_tables(parts: dict[str, Table | ColumnError], place: str) -> list[Table]:
    """Among a workbook's sheets or a document's lists, those that hold content rather than notes or a legend."""
    tables = {name: part for name, part in parts.items() if isinstance(part, Table)}
    for part in parts.values():
        if not tables and isinstance(part, ColumnError):
            raise part
    if not tables:
        return []
    best = max((table.layout for table in tables.values()), key=lambda layout: len(layout.filled))
    taken = [name for name, table in tables.items() if all(table.layout[job] == best[job] for job in ("id", "text"))]
    if skipped := [name for name, part in parts.items() if name not in taken and not isinstance(part, KnownAside)]:
        note_once(f"{place}: read {listed(taken)}, and left out {listed(skipped)}, whose columns differ.")
    return [tables[name] for name in taken]
