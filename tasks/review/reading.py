"""Reading decisions from a sheet, as any spreadsheet program saved it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mathtag.core.errors import UnusableText
from mathtag.core.framework import Framework
from mathtag.core.settings import Source
from mathtag.formats.readers.cells import bare_id, cell
from mathtag.formats.readers.names import present
from mathtag.formats.readers.registry import rows_of
from mathtag.formats.readers.table import ColumnError, KnownAside, Layout, Row, listed
from mathtag.tasks.ingest.inputs import named_inputs
from mathtag.tasks.review.keys import Key
from mathtag.tasks.review.sheets import ASIDES

_CANDIDATES = ("1", "2", "3")
_COLUMNS = ("key", "source", "item_id", "reviewer", "note", *(f"code_{rank}" for rank in _CANDIDATES))
_NONE = ("none", "no standard")
_REMEDY = "write codes, 1, 2 or 3 for a candidate, or none"
_SEPARATOR = re.compile(r"[;,\n]| and | & ")


class Decision(NamedTuple):
    location: str
    key: Key
    codes: list[str]
    written_id: str
    """As the sheet has it, which may be as a spreadsheet program has changed it."""
    reviewer: str | None
    note: str | None


class Blank(NamedTuple):
    location: str
    key: Key | None


class Unusable(NamedTuple):
    location: str
    reason: str


class _Finder:
    def find(self, names: Sequence[str], place: str) -> Layout:
        found = {name: present(names, [name])[:1] for name in ("decision", *_COLUMNS)}
        if not (found["decision"] and (found["key"] or (found["source"] and found["item_id"]))):
            raise (KnownAside if tuple(names) in ASIDES else ColumnError)(
                f"{place}: a sheet needs the columns decision and key, and this has {listed(names)}.\n"
                "Fill in one from `mathtag review export`; in a file of your own, source and item_id may stand for key."
            )
        return Layout(found | {"text": found["decision"], "id": found["key"] or found["item_id"]})


def read_sheets(paths: Sequence[str], source: Source, framework: Framework) -> Iterator[Decision | Unusable | Blank]:
    files = named_inputs(paths, source).files
    for row, layout in rows_of(files, _Finder()):
        try:
            yield _decision(row, layout, framework)
        except UnusableText as error:
            yield Unusable(row.location, str(error))


def _decision(row: Row, layout: Layout, framework: Framework) -> Decision | Blank:
    if row.problem:
        raise UnusableText(row.problem)
    cells = {name: "".join(cell(row, column) for column in layout[name]).strip() for name in ("decision", *_COLUMNS)}
    if not cells["decision"]:
        return Blank(row.location, Key.parse(cells["key"]))
    item_id = bare_id(cells["item_id"])
    if cells["key"]:
        if not (key := Key.parse(cells["key"])):
            raise UnusableText("its key has been changed; copy it back from the exported sheet")
    elif cells["source"] and item_id:
        key = Key.of(cells["source"], item_id)
    else:
        raise UnusableText("it has no key, nor a source and an item_id")
    return Decision(
        row.location, key, _codes(cells, framework), item_id, cells["reviewer"] or None, cells["note"] or None
    )


def _codes(cells: dict[str, str], framework: Framework) -> list[str]:
    written = cells["decision"].lstrip("'")
    if written.strip('"“”. ').lower() in _NONE:
        return []
    codes: list[str] = []
    for part in filter(None, map(str.strip, _SEPARATOR.split(written))):
        number = part.removesuffix(".0")
        labels = framework.parse_labels((cells[f"code_{number}"] or part) if number in _CANDIDATES else part)
        for label, reason in labels.unusable:
            raise UnusableText(f'"{label[:60]}": {reason}; {_REMEDY}')
        codes += labels.codes
    if not codes:
        raise UnusableText(f'"{written[:60]}" names no standard; {_REMEDY}')
    return list(dict.fromkeys(codes))
