"""Prerequisite links, and wording, from a CSV or any other table."""

import re
from collections.abc import Iterator, Sequence

from mathtag.core import progress
from mathtag.core.codes import NotAStandard
from mathtag.core.errors import InputError
from mathtag.core.framework import Framework
from mathtag.core.words import counted
from mathtag.formats.readers.cells import cell
from mathtag.formats.readers.names import plain, present
from mathtag.formats.readers.registry import rows_in
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import ColumnError, Layout, listed
from mathtag.tasks.ingest.columns import label_columns
from mathtag.tasks.taxonomy.wording import Part

# The earlier standard's column, and the later one's.
_ENDS = (
    ("from_code", "to_code"),
    ("from", "to"),
    ("source", "target"),
    ("node a", "node b"),
    ("prerequisite", "standard"),
    ("prerequisite", "code"),
)
_UNDIRECTED = re.compile(r"related|undirected|non.?directed", re.IGNORECASE)


class _LinkColumns:
    def find(self, names: Sequence[str], place: str) -> Layout:
        for earlier, later in _ENDS:
            ends = present(names, [earlier])[:1] + present(names, [later])[:1]
            if len(ends) == 2:
                return Layout({"ends": ends, "relation": present(names, ["relation", "relationship", "type"])[:1]})
        raise ColumnError(f"{place}: no from_code and to_code columns among {listed(names)}.")


class _WordingColumns:
    def find(self, names: Sequence[str], place: str) -> Layout:
        codes = label_columns(names) or [name for name in names if "code" in plain(name)]
        text = present(names, ["description", "statement", "wording", "text"])
        if not (codes and text):
            raise ColumnError(f"{place}: no code and description columns among {listed(names)}.")
        return Layout({"id": codes[:1], "text": text[:1]})


def read_parts(file: InputFile) -> Iterator[Part]:
    for row, layout in rows_in(file, _WordingColumns()):
        if row.problem:
            raise InputError(f"{row.location}: {row.problem}.")
        yield Part(cell(row, layout["id"][0]), cell(row, layout["text"][0]))


def read_links(file: InputFile, framework: Framework) -> set[tuple[str, str]]:
    """The directed links. Rows marked "related", and links within one standard, are left out."""
    links = set()
    faults = []
    for row, layout in rows_in(file, _LinkColumns()):
        if row.problem:
            faults.append(f"{row.location}: {row.problem}")
        elif not any(_UNDIRECTED.search(cell(row, name)) for name in layout["relation"]):
            ends = []
            for written in (cell(row, name) for name in layout["ends"]):
                try:
                    ends.append(framework.parse_code(written))
                except NotAStandard as error:
                    faults.append(f'{row.location}: "{written[:40]}" is {error}')
                    break
            if len(set(ends)) == 2:
                links.add((ends[0], ends[1]))
    if not links:
        raise InputError(f"{file.place}: no prerequisite links found{f' ({faults[0]})' if faults else ''}.")
    if faults:
        progress.note(f"Left out {counted(len(faults), 'prerequisite link')}; the first, {faults[0]}.")
    return links
