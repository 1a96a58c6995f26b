"""Choosing a reader by what a file holds, since names are often wrong, and only then by its ending."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from mathtag.core.errors import InputError
from mathtag.formats.readers.delimited import read_delimited
from mathtag.formats.readers.json_document import read_json_document
from mathtag.formats.readers.json_lines import DECODER, read_json_lines
from mathtag.formats.readers.parquet import read_parquet
from mathtag.formats.readers.stream import DELIMITED_ENDINGS, InputFile
from mathtag.formats.readers.table import Block, Finder, Layout, Row, Table, rows_from

Reader = Callable[[InputFile, Finder], Iterable[Table]]

FORMATS = "CSV, TSV, Excel, JSON, JSON Lines or Parquet"
_JSON_LINES = (".jsonl", ".ndjson")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
ENDINGS = (*DELIMITED_ENDINGS, ".json", *_JSON_LINES, ".parquet", *_WORKBOOKS)

_PEEK_CHARACTERS = 2**20
_STARTS_AS_JSON = re.compile(r'\[\s*\{|\{\s*"')


def rows_in(file: InputFile, finder: Finder) -> Iterator[tuple[Row, Layout]]:
    return ((row, layout) for part, layout in parts_in(file, finder) for row in rows_from(part))


def parts_in(file: InputFile, finder: Finder) -> Iterator[tuple[Block | Row, Layout]]:
    try:
        for table in _reader(file)(file, finder):
            for part in table.parts:
                yield part, table.layout
        file.check_unchanged()
    except OSError as error:
        raise file.unreadable(error) from error


def _reader(file: InputFile) -> Reader:
    signature = file.start(4)
    if signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from mathtag.formats.readers.excel import read_excel  # slow to import, and seldom needed

        return read_excel
    if signature == b"PAR1" or file.ending == ".parquet":
        return read_parquet
    with file.text() as text:
        start = text.read(_PEEK_CHARACTERS).lstrip("\ufeff").lstrip()
    is_binary = start.count("\0") > 10 or start.startswith("%PDF")
    if is_binary or re.match(r"<(?:!doctype|html|\?xml|table)", start, re.IGNORECASE):
        raise InputError(f"{file.place}: mathtag does not read this kind of file. Save it as {FORMATS}.")
    if file.ending in (".json", *_JSON_LINES) or _STARTS_AS_JSON.match(start):
        return read_json_lines if _is_json_lines(start, file.ending) else read_json_document
    return read_delimited


def _is_json_lines(start: str, ending: str) -> bool:
    if ending in _JSON_LINES:
        return not re.match(r"\[\s*\{|\{\s*[\r\n]", start)
    first, _, rest = start.partition("\n")
    try:
        return bool(rest.strip()) and isinstance(DECODER.decode(first.strip().removesuffix(",")), dict)
    except (ValueError, RecursionError):
        return False


Seen = Callable[[Layout], None] | None
"""Is told the layout of each table that has rows."""


def rows_of(files: Sequence[InputFile], finder: Finder, seen: Seen = None) -> Iterator[tuple[Row, Layout]]:
    return ((row, layout) for part, layout in parts_of(files, finder, seen) for row in rows_from(part))


def parts_of(files: Sequence[InputFile], finder: Finder, seen: Seen = None) -> Iterator[tuple[Block | Row, Layout]]:
    """Every row of the files, usable or not. Files without a single row are an error."""
    last = None
    for file in files:
        for part, layout in parts_in(file, finder):
            if seen and layout is not last:
                seen(layout)
            last = layout
            yield part, layout
    if last is None:
        places = ", ".join(file.place for file in files)
        raise InputError(f"{places}: no rows.\nExport the content again, with a header and at least one row.")
