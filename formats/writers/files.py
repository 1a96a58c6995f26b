"""Writing rows to the file that a user named, in the format of its ending."""

import gzip
import re
from collections.abc import Callable, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from mathtag.core import progress
from mathtag.core.columns import matching, whole, with_rows
from mathtag.core.errors import InputError
from mathtag.core.words import counted
from mathtag.formats.readers.cells import unescaped
from mathtag.formats.readers.stream import ending_of
from mathtag.formats.writers.values import Tables, as_cell, as_text, json_array, json_rows

# Excel's own limits. The rows are those under the header.
SHEET_ROWS = 1_048_575
CELL_CHARACTERS = 32_767

# The endings of the names of wide columns.
_WIDE = ("text", "description")
_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def spreadsheet_safe(text: str) -> str:
    """A spreadsheet would run text that starts like a formula. A leading apostrophe keeps it text.

    Text that already has such an apostrophe gets another, since reading drops one.
    """
    is_formula = _FORMULA.match(text) and not _NUMBER.fullmatch(text)
    return f"'{text}" if is_formula or unescaped(text) != text else text


def write_delimited(stream: BinaryIO, tables: Tables, separator: str) -> None:
    """Write what the `csv` module would, a column at a time, which is faster. Arrow's writer quotes every text."""
    for index, table in enumerate(tables):
        if index == 0:
            names = _fields(pa.array(table.column_names), separator).to_pylist()
            stream.write(f"{separator.join(names)}\r\n".encode())
        fields = [_fields(whole(column), separator) for column in table.columns]
        lines = pc.binary_join_element_wise(*fields, separator, null_handling="replace")
        lines = pc.if_else(pc.equal(lines, ""), '""', lines)  # readers skip an empty line
        stream.write(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\r\n")[0].as_buffer())
        stream.write(b"\r\n" if len(lines) else b"")


def _fields(column: pa.Array, separator: str) -> pa.Array:
    if pa.types.is_floating(column.type):
        return _where_matching(column.cast(pa.string()), r"^-?\d+$", lambda text: f"{text}.0")
    if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type) or pa.types.is_decimal(column.type):
        return column.cast(pa.string())
    if not pa.types.is_string(column.type):
        column = pa.array(map(as_text, column.to_pylist()), pa.string())
    # Most columns have few distinct texts.
    encoded = column.dictionary_encode()
    texts = _where_matching(encoded.dictionary, r"^'*[\pZ\pC]*[=+\-@]", spreadsheet_safe)
    texts = _where_matching(texts, f'[{separator}"\r\n]', lambda text: '"' + text.replace('"', '""') + '"')
    return texts.take(encoded.indices)


def _where_matching(texts: pa.Array, pattern: str, change: Callable[[str], str]) -> pa.Array:
    chosen = matching(texts, pattern)
    return with_rows(texts, chosen, list(map(change, texts.filter(chosen).to_pylist())))


def _write_json(stream: BinaryIO, tables: Tables) -> None:
    stream.writelines(piece.encode() for piece in json_array(tables))


def _write_json_lines(stream: BinaryIO, tables: Tables) -> None:
    stream.writelines(f"{row}\n".encode() for row in json_rows(tables))


def _write_parquet(stream: BinaryIO, tables: Tables) -> None:
    tables = iter(tables)
    first = next(tables)
    with pq.ParquetWriter(stream, first.schema, compression="zstd") as writer:
        for table in filter(len, chain([first], tables)):
            writer.write_table(table)


def excel_cell(sheet: Any, value: Any) -> Any:
    """A cell of a write-only sheet. Text is typed as text, so nothing becomes a formula."""
    if not isinstance(value, str):
        return WriteOnlyCell(sheet, value)
    cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", value)[:CELL_CHARACTERS])
    cell.data_type = "s"
    return cell


def add_sheet(book: Workbook, title: str, widths: Mapping[str, int]) -> Any:
    """Start a sheet in a write-only workbook. `widths` has each column's width in characters, or 0 to hide it."""
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    header = [excel_cell(sheet, name) for name in widths]
    for number, width in enumerate(widths.values()):
        header[number].font = Font(bold=True)
        column = sheet.column_dimensions[get_column_letter(number + 1)]
        column.width, column.hidden = width or 15, not width
    sheet.append(header)
    return sheet


def _write_excel(stream: BinaryIO, tables: Tables) -> None:
    """Rows that one sheet cannot hold go on in another."""
    tables = iter(tables)
    first = next(tables)
    widths = {name: 70 if name.endswith(_WIDE) else max(14, len(name) + 2) for name in first.column_names}
    book = Workbook(write_only=True)
    sheet = add_sheet(book, "labels", widths)
    cut = 0
    for index, row in enumerate(row for table in chain([first], tables) for row in table.to_pylist()):
        if index and index % SHEET_ROWS == 0:
            sheet = add_sheet(book, f"labels {len(book.worksheets) + 1}", widths)
        values = list(map(as_cell, row.values()))
        cut += sum(isinstance(value, str) and len(value) > CELL_CHARACTERS for value in values)
        sheet.append([excel_cell(sheet, value) if isinstance(value, str) else value for value in values])
    book.save(stream)
    if cut:
        progress.note(
            f"Cut {counted(cut, 'text')} at Excel's {CELL_CHARACTERS:,} characters. Other formats cut nothing."
        )


_WRITERS: dict[str, Callable[[BinaryIO, Tables], None]] = {
    ".csv": partial(write_delimited, separator=","),
    **dict.fromkeys([".tsv", ".txt"], partial(write_delimited, separator="\t")),
    ".xlsx": _write_excel,
    ".json": _write_json,
    **dict.fromkeys([".jsonl", ".ndjson"], _write_json_lines),
    ".parquet": _write_parquet,
}


def writer_for(path: Path) -> Callable[[Path, Tables], None]:
    """A function that writes the format of this path's ending, to the temporary path that it is given."""
    ending = ending_of(path)
    is_gzip = path.suffix.lower() == ".gz"
    if path.is_dir() or ending not in _WRITERS or (is_gzip and ending == ".xlsx"):
        raise InputError(
            f"{path}: mathtag cannot write this. Name a file that ends in {', '.join(_WRITERS)}; "
            "all but .xlsx may add .gz."
        )

    def write(target: Path, tables: Tables) -> None:
        # The empty name keeps gzip from recording the temporary file's.
        with target.open("wb") as file, gzip.GzipFile("", "wb", 6, file) if is_gzip else file as stream:
            _WRITERS[ending](cast(BinaryIO, stream), tables)

    return write
