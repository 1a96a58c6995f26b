"""Reading decisions from a sheet, as any spreadsheet program saved it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mathtag.core.errors import UnusableText
from mathtag.core.framework import Framework
from mathtag.core.settings import Source
from mathtag.formats.readers.cells import bare_id, cell
from mathtag.formats.readers.names import present
from mathtag.formats.readers.registry import rows_of
from mathtag.formats.readers.table import ColumnError, HelpSheet, Layout, listed
from mathtag.tasks.ingest.inputs import named_inputs
from mathtag.tasks.review.keys import Key, edited_column
from mathtag.tasks.review.sheets import HELP_SHEET_HEADERS

_COLUMNS = ("decision", "key", "source", "item_id", "reviewer", "note", "code_1", "code_2", "code_3")
_REMEDY = "write codes, 1, 2 or 3 for a candidate, or none"
_CANDIDATE = re.compile(r"(?:^|[;,\n&]| and )\s*([123])(?:\.0)?(?=\s*(?:$|[;,\n&]|and ))")


@dataclass
class SheetRow:
    location: str
    key: Key = field(default_factory=Key)
    item_id: str = ""
    """As the sheet has it. A spreadsheet program may have changed it."""
    codes: list[str] | None = None
    """Empty if no standard fits, and None if the row has no decision."""
    parts: list[str] = field(default_factory=list)
    reviewer: str | None = None
    note: str | None = None
    problem: str | None = None
    """Why the row cannot be used."""

    @property
    def is_blank(self) -> bool:
        return self.codes is None and not self.problem


class _ColumnFinder:
    def find(self, names: Sequence[str], place: str) -> Layout:
        columns = {role: present(names, [role])[:1] for role in _COLUMNS}
        if not (columns["decision"] and (columns["key"] or (columns["source"] and columns["item_id"]))):
            raise (HelpSheet if tuple(names) in HELP_SHEET_HEADERS else ColumnError)(
                f"{place}: a sheet needs the columns decision and key, and this has {listed(names)}.\n"
                "Fill in one from `mathtag review export`; in a file of your own, source and item_id may stand for key."
            )
        return Layout(columns | {"text": columns["decision"], "id": columns["key"] or columns["item_id"]})


def read_sheets(paths: Sequence[str], source: Source, framework: Framework) -> Iterator[SheetRow]:
    for row, layout in rows_of(named_inputs(paths, source).files, _ColumnFinder()):
        try:
            if row.problem:
                raise UnusableText(row.problem)
            named = {name for role in _COLUMNS for name in layout[role]}
            cells = {name: cell(row, name).strip() for name in row.values if name not in named}
            cells |= {role: cell(row, layout[role][0]).strip() if layout[role] else "" for role in _COLUMNS}
            yield _parse_row(row.location, cells, framework)
        except UnusableText as error:
            yield SheetRow(row.location, problem=str(error))


def _parse_row(location: str, cells: dict[str, str], framework: Framework) -> SheetRow:
    key = Key.parse(cells["key"])
    if not cells["decision"]:
        _check_untouched(cells, framework)
        return SheetRow(location, key)
    item_id = bare_id(cells["item_id"])
    if not cells["key"]:
        if not (cells["source"] and item_id):
            raise UnusableText("it has no key, nor a source and an item_id")
        key = Key.of(cells["source"], item_id)
    if not key.item:
        raise UnusableText("its key has been changed; copy it back from the exported sheet")
    codes, parts = _decided(cells, framework)
    return SheetRow(location, key, item_id, codes, parts, cells["reviewer"] or None, cells["note"] or None)


def _check_untouched(cells: dict[str, str], framework: Framework) -> None:
    """A row without a decision must not hold an editor's work elsewhere."""
    name = "reviewer" if cells["reviewer"] in ("1", "2", "3", "none") else edited_column(cells, framework)
    if name:
        raise UnusableText(
            f'the column {name} now has "{cells[name][-40:]}", and decision is empty; move it to decision'
        )
    if cells["note"]:
        raise UnusableText(f'the note "{cells["note"][:40]}" has no decision beside it; add one, or delete the note')


def _decided(cells: dict[str, str], framework: Framework) -> tuple[list[str], list[str]]:
    """The standards, and the lettered parts among them."""
    decision = cells["decision"].lstrip("'")
    if decision.strip('"“”. ').lower() in ("none", "no standard"):
        return [], []
    if not has_numbered_codes(framework):
        decision = _CANDIDATE.sub(lambda number: f";{cells[f'code_{number[1]}'] or number[1]};", decision)
    labels = framework.parse_labels(decision)
    for label, reason in labels.unusable:
        raise UnusableText(f'"{label[:60]}": {reason}; {_REMEDY}')
    if not labels.codes:
        raise UnusableText(f'"{decision[:60]}" names no standard; {_REMEDY}')
    return list(labels.codes), list(labels.parts)


def has_numbered_codes(framework: Framework) -> bool:
    """Whether 1, 2 or 3 is a standard's code, and so cannot stand for a candidate."""
    return any(number in framework.positions for number in "123")
