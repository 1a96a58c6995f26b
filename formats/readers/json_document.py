"""A JSON document: a list of records, bare or inside objects, or one of the shapes that pandas writes."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, groupby
from operator import itemgetter
from typing import IO, Any

from mathtag.core import limits
from mathtag.core.errors import InputError, did_you_mean
from mathtag.formats.readers.json_lines import DECODER
from mathtag.formats.readers.nested import (
    OUTERMOST,
    Level,
    Levels,
    add_names,
    blocks_at,
    content_levels,
    level_name,
    tables_of,
)
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import Block, ColumnError, Finder, GoodRow, Layout, Row, Table, in_blocks, is_aside

CHUNK_CHARACTERS = 2**16
LISTS_WITHIN_LEVELS = 3
MAX_CHOICES = 26
_BETWEEN_VALUES = re.compile(r"[\s,:\ufeff]*")


def recognizes(file: InputFile) -> bool:
    return file.ending == ".json" or bool(re.match(r'\[\s*\{|\{\s*"', file.first_text()))


def read(file: InputFile, finder: Finder) -> Iterable[Table]:
    lists: dict[str, Levels] = {}
    lengths: Counter[str] = Counter()
    for path, element, _ in _values(file, LISTS_WITHIN_LEVELS):
        if path == "" or (path and isinstance(element, dict)):
            add_names(Block.of(Row("", _as_record(element))), lists.setdefault(path, {}))
            lengths[path] += 1
    if lists == {"": {(): {}}}:
        raise InputError(
            f'{file.place}: its list holds no objects.\nExport records such as {{"id": "1", "text": "Add"}}.'
        )
    names = [level_name(path, level) for path, levels in lists.items() for level in levels]
    if file.sheet and "" not in lists and file.sheet not in names:
        if file.sheet != OUTERMOST and not _is_list_of_texts(file):
            raise InputError(f'{file.place} has no list "{file.sheet}". {did_you_mean(file.sheet, names)}')
        return _reshaped(file, finder)
    if not lists:
        return _reshaped(file, finder)
    chosen: dict[str, dict[Level, Layout]] = {}
    if "" not in lists and not file.sheet:
        # A list without ids may be only the choices of a problem, and the object around it the problem itself.
        others = {path: lists[path] for path in lists if not is_aside(path) or lengths[path] > MAX_CHOICES}
        with suppress(ColumnError):
            chosen = content_levels(others, finder, file)
        if not any(layout["id"] for layouts in chosen.values() for layout in layouts.values()):
            with suppress(InputError):
                whole = _reshaped(file, finder)
                if whole and (whole[0].layout["id"] or not chosen):
                    return whole
    return _tables(file, content_levels(lists, finder, file))


def _is_list_of_texts(file: InputFile) -> bool:
    return any(path == file.sheet for path, _, _ in _values(file, LISTS_WITHIN_LEVELS))


def _tables(file: InputFile, chosen: dict[str, dict[Level, Layout]]) -> Iterator[Table]:
    """Read the file once for each level, however many lists it has."""
    for level in dict.fromkeys(level for layouts in chosen.values() for level in layouts):
        numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
        for path, values in groupby(_values(file, LISTS_WITHIN_LEVELS), itemgetter(0)):
            if path in chosen and level in chosen[path]:
                place = f"{file.place}[{path}]" if path else file.place
                blocks = in_blocks(_rows(zip(values, numbers[path], strict=False), place), place)
                yield Table(chosen[path][level], blocks_at(blocks, level))


def _as_record(element: Any) -> dict[str, Any]:
    if isinstance(element, str):
        return {"text": element}
    return element if isinstance(element, dict) else {}


def _rows(numbered: Iterable[tuple[tuple[str | None, Any, int], int]], place: str) -> Iterator[GoodRow | Row]:
    for (path, element, size), number in numbered:
        if isinstance(element, dict) or (isinstance(element, str) and not path):
            record = _as_record(element)
            yield number, list(record), record.values(), size
        else:
            yield Row(f"{place}:{number}", {}, "not a JSON object", json.dumps(element))


def _reshaped(file: InputFile, finder: Finder) -> list[Table]:
    """Read objects that hold no list of records. Each must fit in memory."""

    def blocks() -> Iterator[Block]:
        objects = (value for _, value, _ in _values(file, levels=0) if isinstance(value, dict))
        records = (record for value in objects for record in _records_in(value, finder))
        return (Block.of(Row(f"{file.place}:{number}", record)) for number, record in enumerate(records, 1))

    return tables_of(blocks, finder, file)


def _records_in(document: dict[str, Any], finder: Finder) -> list[dict[str, Any]]:
    """Read an object as pandas's `split` shape, as one record, as records by id, or as columns by name."""
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [dict(zip(map(str, document["columns"]), row, strict=False)) for row in document["data"]]
    if not document or not all(isinstance(value, dict | list) for value in document.values()):
        return [document]
    questions = map(document.get, ("question", "problem"))
    if any(isinstance(value, dict) and {"stem", "prompt", "text"} & value.keys() for value in questions):
        return [document]  # its question is an object, and not a column
    try:
        finder.find(list(document), "")
    except ColumnError:  # the keys are not names of columns, so they are ids
        by_id = all(isinstance(value, dict) for value in document.values())
        return [{"id": key} | record for key, record in document.items()] if by_id else [document]
    records: dict[Any, dict[str, Any]] = defaultdict(dict)
    for name, cells in document.items():
        for key, value in cells.items() if isinstance(cells, dict) else enumerate(cells):
            records[key][name] = value
    return list(records.values())


def _values(file: InputFile, levels: int) -> Iterator[tuple[str | None, Any, int]]:
    """Yield the values inside at most `levels` objects, one at a time, so that a list of any length fits in memory.

    Each comes with the path of its list, such as `data.items` (None outside a list), and its size in characters.
    """

    def walk(keys: list[str]) -> Iterator[tuple[str | None, Any, int]]:
        if cursor.take("["):
            while not cursor.take("]"):
                yield ".".join(keys), *cursor.decode()
        elif len(keys) < levels and cursor.take("{"):
            while not cursor.take("}"):
                key, _ = cursor.decode()
                yield from walk([*keys, str(key)])
        else:
            yield None, *cursor.decode()

    with file.text() as text:
        cursor = _Cursor(text, file.place)
        while cursor.peek():
            yield from walk([])


@dataclass
class _Cursor:
    """Hands a file to `json` a value at a time. Streaming parsers such as ijson refuse NaN, and respell numbers."""

    text: IO[str]
    place: str
    buffer: str = ""
    at: int = 0
    lines_before: int = 0

    def peek(self) -> str:
        """Move to the next value or bracket, and return its first character. At the end, return nothing."""
        while True:
            self.at = _BETWEEN_VALUES.match(self.buffer, self.at).end()  # type: ignore[union-attr]
            if len(self.buffer) - self.at > 100 or not self._read_more():  # a number must be in the buffer whole
                return self.buffer[self.at : self.at + 1]

    def take(self, bracket: str) -> bool:
        is_next = self.peek() == bracket
        self.at += is_next
        return is_next

    def decode(self) -> tuple[Any, int]:
        start = self.at
        try:
            value, self.at = DECODER.raw_decode(self.buffer, start)
        except json.JSONDecodeError as error:
            may_go_on = error.msg.startswith("Unterminated") or len(self.buffer) - error.pos < 20
            if may_go_on and self._read_more():
                return self.decode()
            raise self._error(f"not valid JSON: {error.msg}", error.pos) from None
        except RecursionError:
            raise self._error(limits.TOO_DEEP, start) from None
        return value, self.at - start

    def _read_more(self) -> bool:
        pending = self.buffer[self.at :]
        if len(pending) > limits.LINE_CHARACTERS:
            raise self._error(f"a value of more than {limits.LINE_CHARACTERS:,} characters", self.at)
        more = self.text.read(max(CHUNK_CHARACTERS, len(pending)))
        if more:
            self.lines_before += self.buffer.count("\n", 0, self.at)
            self.buffer = pending + more
            self.at = 0
        return bool(more)

    def _error(self, cause: str, at: int) -> InputError:
        line = self.lines_before + self.buffer.count("\n", 0, at) + 1
        return InputError(f"{self.place}:{line}: {cause}.\nMend that line, or export the file again as JSON Lines.")
