"""A JSON document: a list of records, bare or inside objects, or one of the shapes that pandas writes."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from mathtag.core import limits
from mathtag.core.errors import InputError, did_you_mean
from mathtag.formats.readers.json_lines import DECODER, names_in
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import ColumnError, Finder, Row, Table, content_tables

CHUNK_CHARACTERS = 2**16
LISTS_WITHIN_LEVELS = 3

_SPACE = re.compile(r"\s*")


class _Scanner:
    """Takes one value at a time, so that a list of any length fits in memory. Unlike ijson, it bears Python's NaN."""

    def __init__(self, file: IO[str], place: str) -> None:
        self.file, self.place = file, place
        self.buffer, self.at, self.lines_before = "", 0, 0

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            self.at = _SPACE.match(self.buffer, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.buffer) or not self._read_more():
                return self.buffer[self.at : self.at + 1]

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self.at += found
        return found

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self.buffer, self.at)
            except json.JSONDecodeError as error:
                cut_off = error.msg.startswith("Unterminated") or len(self.buffer) - error.pos < 20
                if not (cut_off and self._read_more()):
                    raise self.error(f"not valid JSON: {error.msg}", error.pos) from None
            except RecursionError:
                raise self.error(limits.TOO_DEEP) from None
            else:
                # A number near the buffer's end may go on.
                if len(self.buffer) - end > 2 or not self._read_more():
                    self.at = end
                    return value

    def members(self, closing: str) -> Iterator[None]:
        """Stops before each member of the list or object that has just been opened."""
        while not self.take(closing):
            yield
            if not self.take(",") and self.peek() != closing:
                raise self.error(f'not valid JSON: expecting "," or "{closing}"')

    def error(self, cause: str, at: int | None = None) -> InputError:
        line = self.lines_before + self.buffer.count("\n", 0, self.at if at is None else at) + 1
        return InputError(f"{self.place}:{line}: {cause}.\nMend that line, or export the file again as JSON Lines.")

    def _read_more(self) -> bool:
        pending = len(self.buffer) - self.at
        if pending > limits.LINE_CHARACTERS:
            raise self.error(f"a value of more than {limits.LINE_CHARACTERS:,} characters")
        if more := self.file.read(max(CHUNK_CHARACTERS, pending)):
            self.lines_before += self.buffer.count("\n", 0, self.at)
            self.buffer, self.at = self.buffer[self.at :] + more, 0
        return bool(more)


@contextmanager
def _scanning(file: InputFile) -> Iterator[_Scanner]:
    with file.text() as text:
        scanner = _Scanner(text, file.place)
        scanner.take("\ufeff")
        yield scanner


def _elements(file: InputFile) -> Iterator[tuple[str, Any]]:
    """The elements of the document's outer lists, each with its list's path, such as `data.items`."""

    def walk(path: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
        if scanner.take("["):
            yield from ((".".join(path), scanner.value()) for _ in scanner.members("]"))
        elif len(path) < LISTS_WITHIN_LEVELS and scanner.take("{"):
            for _ in scanner.members("}"):
                key = scanner.value()
                if not scanner.take(":"):
                    raise scanner.error('not valid JSON: expecting ":"')
                yield from walk((*path, str(key)))
        else:
            scanner.value()

    with _scanning(file) as scanner:
        while scanner.peek():
            yield from walk(())


def _top_values(file: InputFile) -> Iterator[Any]:
    with _scanning(file) as scanner:
        while scanner.peek():
            yield scanner.value()


def read_json_document(file: InputFile, finder: Finder) -> list[Table]:
    lists: dict[str, dict[str, None]] = defaultdict(dict)
    for path, element in _elements(file):
        if isinstance(element, dict) or not path:
            lists[path] |= dict.fromkeys(names_in(_record(element)))
    if lists == {"": {}}:
        raise InputError(
            f'{file.place}: its list holds no objects.\nExport records such as {{"id": "1", "text": "Add"}}.'
        )
    if file.sheet and "" not in lists:
        if file.sheet not in lists:
            raise InputError(f'{file.place} has no list "{file.sheet}". {did_you_mean(file.sheet, lists)}')
        lists = {file.sheet: lists[file.sheet]}
    parts: dict[str, Table | ColumnError] = {}
    for path, names in lists.items():
        try:
            parts[path] = Table(finder.find(list(names), file.place), _rows(file, path))
        except ColumnError as error:
            parts[path] = error
    if "" in lists or file.sheet:
        return content_tables(parts, file.place)
    # Lists inside an object may be the content, or only the choices of a problem that the object itself is.
    tables = [part for part in parts.values() if isinstance(part, Table)]
    if not parts:
        return _reshaped(file, finder)
    if not any(table.layout["id"] for table in tables):
        with suppress(InputError):
            if (whole := _reshaped(file, finder)) and (not tables or whole[0].layout["id"]):
                return whole
    return content_tables(parts, file.place)


def _record(element: Any) -> dict[str, Any]:
    return element if isinstance(element, dict) else {"text": element} if isinstance(element, str) else {}


def _rows(file: InputFile, wanted: str) -> Iterator[Row]:
    place = f"{file.place}[{wanted}]" if wanted else file.place
    for number, element in enumerate((element for path, element in _elements(file) if path == wanted), 1):
        if isinstance(element, dict) or (isinstance(element, str) and not wanted):
            yield Row(f"{place}:{number}", _record(element))
        else:
            yield Row(f"{place}:{number}", {}, "not a JSON object", json.dumps(element))


def _reshaped(file: InputFile, finder: Finder) -> list[Table]:
    """Objects that hold no list of records. Each is read whole."""

    def records() -> Iterator[dict[str, Any]]:
        for value in _top_values(file):
            yield from _records_in(value, finder) if isinstance(value, dict) else []

    if not (names := list({name: None for record in records() for name in names_in(record)})):
        return []
    rows = (Row(f"{file.place}:{number}", record) for number, record in enumerate(records(), 1))
    return [Table(finder.find(names, file.place), rows)]


def _records_in(document: dict[str, Any], finder: Finder) -> list[dict[str, Any]]:
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [dict(zip(map(str, document["columns"]), row, strict=False)) for row in document["data"]]
    if not values or not all(isinstance(value, dict | list) for value in values):
        return [document]
    try:
        finder.find(list(document), "")
    except ColumnError:  # the keys are no column names, so they are ids
        by_id = all(isinstance(value, dict) for value in values)
        return [{"id": key} | record for key, record in document.items()] if by_id else [document]
    columns = {name: cells if isinstance(cells, dict) else dict(enumerate(cells)) for name, cells in document.items()}
    keys = {key: None for cells in columns.values() for key in cells}
    return [{name: cells.get(key) for name, cells in columns.items()} for key in keys]
