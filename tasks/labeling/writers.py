"""Writing rows to the file that a user named, in the format of its ending."""

import csv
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
import pyarrow.parquet as pq

from mathtag.core import progress
from mathtag.core.errors import InputError
from mathtag.tasks.sources.formats.stream import ending_of

Batches = Iterable[list[dict[str, Any]]]
Writer = Callable[[Path, pa.Schema, Batches], None]

# Excel's own limits. The rows are those under the header.
SHEET_ROWS, CELL_CHARACTERS = 1_048_575, 32_767

_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def spreadsheet_safe(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula. A leading apostrophe keeps it text."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return str(value).lower() if isinstance(value, bool) else value


def _text(stream: IO[bytes]) -> io.TextIOWrapper:
    return io.TextIOWrapper(stream, encoding="utf-8", newline="")


def _objects(schema: pa.Schema, batches: Batches) -> Iterator[str]:
    names = schema.names
    return (json.dumps({name: row.get(name) for name in names}) for row in chain.from_iterable(batches))


def _write_delimited(stream: IO[bytes], schema: pa.Schema, batches: Batches, separator: str) -> None:
    with _text(stream) as file:
        writer, names = csv.writer(file, delimiter=separator), schema.names
        writer.writerow(names)
        writer.writerows([spreadsheet_safe(row.get(name)) for name in names] for row in chain.from_iterable(batches))


def _write_json_lines(stream: IO[bytes], schema: pa.Schema, batches: Batches) -> None:
    with _text(stream) as file:
        file.writelines(f"{line}\n" for line in _objects(schema, batches))


def _write_json(stream: IO[bytes], schema: pa.Schema, batches: Batches) -> None:
    with _text(stream) as file:
        file.write("[")
        file.writelines(f"{',' if index else ''}\n{line}" for index, line in enumerate(_objects(schema, batches)))
        file.write("\n]\n")


def _write_parquet(stream: IO[bytes], schema: pa.Schema, batches: Batches) -> None:
    with pq.ParquetWriter(stream, schema, compression="zstd") as writer:
        for rows in batches:
            writer.write_table(pa.Table.from_pylist(rows, schema))


def _write_excel(stream: IO[bytes], schema: pa.Schema, batches: Batches) -> None:
    """Text is typed as text, so nothing becomes a formula. Rows that one sheet cannot hold go on in another."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book, cut = Workbook(write_only=True), 0

    def cell(value: Any) -> Any:
        nonlocal cut
        if not isinstance(value, str):
            return value
        escaped = _NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
        cut += len(escaped) > CELL_CHARACTERS
        typed = WriteOnlyCell(sheet, escaped[:CELL_CHARACTERS])
        typed.data_type = "s"
        return typed

    for index, row in enumerate(chain.from_iterable(batches)):
        if index % SHEET_ROWS == 0:
            sheet = book.create_sheet(f"labels {index // SHEET_ROWS + 1}" if index else "labels")
            sheet.freeze_panes, sheet.column_dimensions["B"].width = "A2", 70
            sheet.append(schema.names)
        sheet.append([cell(row.get(name)) for name in schema.names])
    book.save(stream)
    if cut:
        progress.note(
            f"{cut:,} text(s) are cut at Excel's {CELL_CHARACTERS:,} characters. Other formats hold them whole."
        )


_WRITERS: dict[str, Callable[[IO[bytes], pa.Schema, Batches], None]] = {
    ".csv": partial(_write_delimited, separator=","),
    **dict.fromkeys([".tsv", ".txt"], partial(_write_delimited, separator="\t")),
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

    def write(target: Path, schema: pa.Schema, batches: Batches) -> None:
        # Without a name of its own, the archive would record the temporary file's.
        with target.open("wb") as file, gzip.GzipFile("", "wb", 6, file) if packed else file as stream:
            _WRITERS[ending](cast(IO[bytes], stream), schema, batches)

    return write
