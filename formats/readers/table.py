"""What every reader takes and returns: it is given a `Finder`, and returns `Table`s of rows in `Block`s."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple, Protocol

from mathtag.core import progress
from mathtag.core.errors import InputError

# Larger blocks are slower: they keep the garbage collector busy.
BLOCK_ROWS = 512
BLOCK_CHARACTERS = 2**20
NAMES_SHOWN = 12
CUT_OFF = "the file ends in the middle of this row"

_ROW_NUMBER = re.compile(r"(?:#|[PQ]-?)?\d+(?:\.\d+)?[a-z]?[.)]?")
# The names of sheets and lists that say something about the content, and are not the content.
_ASIDE = re.compile(
    r"(?:.*\.)?(?:legend|(?:answer.?)?key|note|read.?me|instruction|about|cover|glossary|lookup|code|ccss|skill|tag"
    r"|standard|answer|solution|hint|choice|option|distractor|feedback|explanation|comment|error|warning)s?",
    re.IGNORECASE,
)


class ColumnError(InputError):
    """A table lacks a column that is needed."""


class HelpSheet(ColumnError):
    """A sheet is known to hold no content, so it is left out without a note."""


@dataclass(frozen=True)
class Layout:
    """The names of a table's columns by role, such as "id" or "text"."""

    roles: dict[str, list[str]]
    is_content: bool = False
    """Whether items to label are wanted, so that a sheet named "Answers" or "Standards" is likely not the one."""
    has_other_kinds_text: bool = False
    """Whether the text's column has a name that is usual only for another kind of content."""
    may_be_legend: bool = False
    """Whether the columns are also those of a list of standards and their wording."""
    text_remedy: str | None = None
    """How to name another column as the text, if this one was a guess."""

    def __getitem__(self, role: str) -> list[str]:
        return self.roles.get(role, [])

    @property
    def filled(self) -> set[str]:
        """The roles that have a column."""
        return {role for role, names in self.roles.items() if names}

    def check_text(self, first: "Block") -> None:
        """Refuse a guess at the text's column that a table's first rows belie: they are numbered in it."""
        if not self.text_remedy:
            return
        name = self["text"][0]
        texts = [str(value).strip() for value in first.columns.get(name, []) if value]
        if texts and all(map(_ROW_NUMBER.fullmatch, texts)):
            raise InputError(
                f'{first.locations[0]}: "{name}" holds numbers such as {texts[0][:40]}, so it may not be the text.\n'
                f"{self.text_remedy}"
            )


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
    """Choose the sheets of a workbook that hold content."""
    tables = {name: part for name, part in parts.items() if isinstance(part, Table)}
    layouts = {name: part.layout if isinstance(part, Table) else part for name, part in parts.items()}
    return [tables[name] for name in content_names(layouts, place)]


def content_names(parts: Mapping[str, Layout | ColumnError], place: str) -> list[str]:
    """Name the sheets or lists that hold content rather than notes or a legend. Ask where several readings fit."""
    layouts = {name: part for name, part in parts.items() if isinstance(part, Layout)}
    errors = {name: part for name, part in parts.items() if isinstance(part, ColumnError)}
    if not layouts:
        if errors:
            raise errors[min(errors, key=is_aside)]
        return []
    asides = {name for name, layout in layouts.items() if layout.is_content and is_aside(name)}
    doubts = {name: (name in asides) + (one.has_other_kinds_text or one.may_be_legend) for name, one in layouts.items()}
    first = min(doubts, key=doubts.__getitem__)
    best = layouts[first]
    taken = {
        name: _reading(layout)
        for name, layout in layouts.items()
        if doubts[name] == doubts[first]
        or (_reading(layout)[:2] == _reading(best)[:2] and (layout.filled == best.filled or name not in asides))
    }
    skipped = [name for name, part in parts.items() if name not in taken and not isinstance(part, HelpSheet)]
    # Beside what looks like a legend, the content may be a sheet whose text has no usual name.
    unknown = [name for name in skipped if name in errors and not is_aside(name)]
    rivals = unknown if best.may_be_legend or first in asides else []
    if rivals or len(set(taken.values())) > 1:
        raise which_part_error([*rivals, *taken], place)
    if skipped:
        note_once(f"{place}: read {listed(list(taken))}, and left out {listed(skipped)}, whose columns differ.")
    return list(taken)


def _reading(layout: Layout) -> tuple[str, str, bool]:
    """Return what the sheets of one table share: the names of the text and the id, however they are spelled."""
    text, item_id = (re.sub(r"\(.*|[\W_]", "", "".join(layout[role][:1]).casefold()) for role in ("text", "id"))
    return text, item_id, layout.may_be_legend


@lru_cache(maxsize=1024)  # asked for each record of a JSON file
def is_aside(name: str) -> bool:
    return bool(_ASIDE.fullmatch(name.strip()))


def which_part_error(names: Sequence[str], place: str) -> InputError:
    return InputError(
        f"{place}: any of {listed(names)} could hold the content.\n"
        f'Name one, for example: sheet = "{names[0]}" in mathtag.toml, or --sheet "{names[0]}".'
    )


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
