"""Writing rows to the file that a user named, in the format of its ending."""

import gzip
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mathtag.core import progress
from mathtag.core.columns import matching, whole, with_rows
from mathtag.core.errors import InputError
from mathtag.formats.readers.stream import ending_of
from mathtag.formats.writers.values import as_cell, as_objects, as_texts

Tables = Iterable[pa.Table]
"""At least one, and all of one schema."""
Writer = Callable[[Path, Tables], None]

# Excel's own limits. The rows are those under the header.
SHEET_ROWS, CELL_CHARACTERS = 1_048_575, 32_767

# The ends of the names of wide columns.
_LONG = ("text", "description")
_FORMULA = re.compile(r"\s*[=+\-@]")
_MAY_BE_FORMULA = r"^[\pZ\pC]*[=+\-@]"
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def spreadsheet_safe(text: str) -> str:
    """A spreadsheet would run text that starts like a formula. A leading apostrophe keeps it text."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _text(stream: IO[bytes]) -> io.TextIOWrapper:
    return io.TextIOWrapper(stream, encoding="utf-8", newline="")


def _objects(tables: Tables) -> Iterator[str]:
    return (json.dumps(row) for table in tables for row in as_objects(table))


def write_delimited(stream: IO[bytes], tables: Tables, separator: str) -> None:
    """As Python's `csv` would, a column at a time. Arrow's own writer quotes every text."""
    for index, table in enumerate(tables):
        if not index:
            stream.write(f"{separator.join(_cells(pa.array(table.column_names), separator).to_pylist())}\r\n".encode())
        cells = [_cells(whole(column), separator) for column in table.columns]
        lines = pc.binary_join_element_wise(*cells, separator, null_handling="replace")
        lines = pc.if_else(pc.equal(lines, ""), '""', lines)  # an empty line would be no row
        stream.write(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\r\n")[0].as_buffer())
        stream.write(b"\r\n" if len(lines) else b"")


def _cells(column: pa.Array, separator: str) -> pa.Array:
    if pa.types.is_floating(column.type):
        return _changed(column.cast(pa.string()), r"^-?\d+$", lambda text: f"{text}.0")
    if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type) or pa.types.is_decimal(column.type):
        return column.cast(pa.string())
    texts = _changed(column if pa.types.is_string(column.type) else as_texts(column), _MAY_BE_FORMULA, spreadsheet_safe)
    return _changed(texts, f'[{separator}"\r\n]', lambda text: '"' + text.replace('"', '""') + '"')


def _changed(texts: pa.Array, pattern: str, change: Callable[[str], str]) -> pa.Array:
    chosen = matching(texts, pattern)
    return with_rows(texts, chosen, list(map(change, texts.filter(chosen).to_pylist())))


def _write_json_lines(stream: IO[bytes], tables: Tables) -> None:
    with _text(stream) as file:
        file.writelines(f"{line}\n" for line in _objects(tables))


def _write_json(stream: IO[bytes], tables: Tables) -> None:
    with _text(stream) as file:
        file.write("[")
        file.writelines(f"{',' if index else ''}\n{line}" for index, line in enumerate(_objects(tables)))
        file.write("\n]\n")


def _write_parquet(stream: IO[bytes], tables: Tables) -> None:
    first = next(tables := iter(tables))
    with pq.ParquetWriter(stream, first.schema, compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def text_cell(sheet: Any, value: Any) -> Any:
    """A cell of a write-only sheet. Text is typed as text, so nothing becomes a formula."""
    from openpyxl.cell import WriteOnlyCell

    if not isinstance(value, str):
        return WriteOnlyCell(sheet, value)
    cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", value)[:CELL_CHARACTERS])
    cell.data_type = "s"
    return cell


def _write_excel(stream: IO[bytes], tables: Tables) -> None:
    """Rows that one sheet cannot hold go on in another."""
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter

    first, book, cut = next(tables := iter(tables)), Workbook(write_only=True), 0

    def new_sheet() -> Any:
        sheet = book.create_sheet(f"labels {len(book.worksheets) + 1}" if book.worksheets else "labels")
        sheet.freeze_panes = "A2"
        for column, name in enumerate(first.column_names, 1):
            sheet.column_dimensions[get_column_letter(column)].width = (
                70 if name.endswith(_LONG) else max(14, len(name) + 2)
            )
        sheet.append([text_cell(sheet, name) for name in first.column_names])
        return sheet

    sheet = new_sheet()
    for index, row in enumerate(row for table in chain([first], tables) for row in table.to_pylist()):
        if index and index % SHEET_ROWS == 0:
            sheet = new_sheet()
        values = list(map(as_cell, row.values()))
        cut += sum(isinstance(value, str) and len(value) > CELL_CHARACTERS for value in values)
        sheet.append([text_cell(sheet, value) if isinstance(value, str) else value for value in values])
    book.save(stream)
    if cut:
        progress.note(
            f"{cut:,} text(s) are cut at Excel's {CELL_CHARACTERS:,} characters. Other formats hold them whole."
        )


_WRITERS: dict[str, Callable[[IO[bytes], Tables], None]] = {
    ".csv": partial(write_delimited, separator=","),
    **dict.fromkeys([".tsv", ".txt"], partial(write_delimited, separator="\t")),
    ".xlsx": _write_excel,
    ".json": _write_json,
    **dict.fromkeys([".jsonl", ".ndjson"], _write_json_lines),
    ".parquet": _write_parquet,
}


def writer_for(path: Path) -> Writer:
    """A function that writes, to any path, the format that this path's ending names."""
    ending, packed = ending_of(path), path.suffix.lower() == ".gz"
    if path.is_dir() or ending not in _WRITERS or (packed and ending == ".xlsx"):
        raise InputError(
            f"{path}: mathtag cannot write this. Name a file that ends in {', '.join(_WRITERS)}; "
            "all but .xlsx may add .gz."
        )

    def write(target: Path, tables: Tables) -> None:
        # Without a name of its own, the archive would record the temporary file's.
        with target.open("wb") as file, gzip.GzipFile("", "wb", 6, file) if packed else file as stream:
            _WRITERS[ending](cast(IO[bytes], stream), tables)

    return write
