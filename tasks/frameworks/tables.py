"""A framework, or a crosswalk, from a CSV or any other table."""

import re
from collections.abc import Iterator, Sequence

from mathtag.core import progress
from mathtag.core.errors import InputError
from mathtag.core.framework import Framework
from mathtag.core.starter import common_core
from mathtag.formats.readers.cells import bare_id, cell
from mathtag.formats.readers.names import plain, present
from mathtag.formats.readers.registry import rows_of
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import ColumnError, Layout, listed
from mathtag.tasks.frameworks.hierarchy import Entry, framework_from

_USUAL_NAMES = {
    "id": ("code", "standard_code", "skill_code", "human_coding_scheme", "id", "skill_id"),
    "text": ("statement", "full_statement", "description", "wording", "text", "skill", "name"),
    "grade": ("grade", "grade_level", "course"),
    "parent": ("parent", "parent_code", "parent_id"),
    "key": ("id",),
}
# Columns of a crosswalk that hold no codes.
_NOT_CODES = ("statement", "description", "wording", "part", "probability", "rank", "note", "grade", "title", "name")
_LIKE_A_CODE = re.compile(r"(?!\d+$)\S*\d\S*")


class _FrameworkColumns:
    def find(self, names: Sequence[str], place: str) -> Layout:
        layout = Layout({role: present(names, usual)[:1] for role, usual in _USUAL_NAMES.items()})
        if not (layout["id"] and layout["text"]):
            raise ColumnError(
                f"{place}: no code and statement columns among {listed(names)}.\n"
                "Name a framework's columns code and statement, and if it has them, grade and parent."
            )
        return layout


class _CrosswalkColumns:
    def find(self, names: Sequence[str], place: str) -> Layout:
        codes = [name for name in names if not any(word in plain(name) for word in _NOT_CODES)]
        if len(codes) < 2:
            raise ColumnError(f"{place}: no two columns of codes among {listed(names)}.\nGive each framework a column.")
        return Layout({"codes": codes})


def _rows(file: InputFile, finder: _FrameworkColumns | _CrosswalkColumns) -> Iterator[tuple[str, dict[str, list[str]]]]:
    """Each row's location, and its cells by role."""
    for row, layout in rows_of([file], finder):
        if row.problem:
            raise InputError(f"{row.location}: {row.problem}.\nMend that row.")
        yield row.location, {role: [cell(row, name).strip() for name in names] for role, names in layout.roles.items()}


def read_table(file: InputFile) -> Framework:
    entries, codes_by_id = [], {}
    for location, cells in _rows(file, _FrameworkColumns()):
        code, statement, grade, parent, key = ("".join(cells[role]) for role in _USUAL_NAMES)
        if statement and not code:
            raise InputError(f'{location}: "{statement[:60]}" has no code. Give it one, or remove the row.')
        if ";" in code:
            raise InputError(f'{location}: the code "{code}" has a semicolon, which parts codes in a list. Change it.')
        if code:
            entries.append(Entry(location, bare_id(code), bare_id(code), statement, grade, bare_id(parent)))
            codes_by_id[bare_id(key)] = bare_id(code)
    # A table from a database may name a parent by its id, beside the codes.
    if not {entry.parent for entry in entries} & {entry.code for entry in entries}:
        entries = [
            entry._replace(parent=entry.parent and codes_by_id.get(entry.parent, entry.parent)) for entry in entries
        ]
    return framework_from(file.path.name.partition(".")[0], file.place, entries, "csv")


def read_crosswalk(file: InputFile, framework: Framework) -> tuple[tuple[str, str], ...]:
    """Pairs of the framework's code and the other's. Its columns are told apart by the codes that they hold."""
    rows = list(_rows(file, _CrosswalkColumns()))
    columns = list(zip(*(cells["codes"] for _, cells in rows), strict=True))
    own = _column_of(framework, columns, [])
    others = [index for index in range(len(columns)) if index != own]
    other = (
        _other_column(file, columns, others) if framework.is_common_core else _column_of(common_core(), columns, [own])
    )
    pairs: dict[tuple[str, str], None] = {}
    faults = []
    for location, cells in rows:
        labels, written = framework.parse_labels(cells["codes"][own]), cells["codes"][other]
        if framework.is_common_core:  # the other framework is not at hand, so its codes are taken as they are
            other_codes, unusable = [code.strip() for code in written.replace(",", ";").split(";")], labels.unusable
        else:
            other_labels = common_core().parse_labels(written)
            other_codes, unusable = list(other_labels.codes), labels.unusable + other_labels.unusable
        faults += [f'{location}: "{label[:40]}" is {reason}' for label, reason in unusable]
        pairs |= {(code, other_code): None for code in labels.codes for other_code in other_codes if other_code}
    if not pairs:
        wanted = "another framework" if framework.is_common_core else "Common Core"
        raise InputError(
            f"{file.place}: no row links two codes.\nGive it a column for {framework.name}, and one for {wanted}."
        )
    if faults:
        progress.note(f"The crosswalk has codes that name no standard, {len(faults):,} in all. {faults[0]}.")
    return tuple(pairs)


def _other_column(file: InputFile, columns: list[tuple[str, ...]], others: list[int]) -> int:
    """Of a framework that is not at hand. Row numbers and prose are no codes."""
    if others[1:]:
        others = [index for index in others if any(map(_LIKE_A_CODE.fullmatch, columns[index]))]
    if len(others) != 1:
        raise InputError(
            f"{file.place}: it is not clear which column has the other framework's codes.\n"
            "Keep only two columns of codes: Common Core's, and the other's."
        )
    return others[0]


def _column_of(framework: Framework, columns: list[tuple[str, ...]], taken: list[int]) -> int:
    counts = [sum(bool(framework.parse_labels(written).codes) for written in column) for column in columns]
    return max((index for index in range(len(columns)) if index not in taken), key=counts.__getitem__)
