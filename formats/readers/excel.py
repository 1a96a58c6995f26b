"""Workbooks, with each cell as the text that it shows."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, time
from functools import partial
from itertools import islice
from typing import IO, Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mathtag.core.errors import InputError, MathtagError, did_you_mean, first_line
from mathtag.formats.readers.header import HEADER_WITHIN_ROWS, Header, TopRow, find_header
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import ColumnError, Finder, GoodRow, Table, content_tables, in_blocks

Sheet = Callable[[], Iterator[list[str]]]
"""A function that reads a sheet's rows from the first."""

_FIXED_DIGITS = re.compile(r"(0+)(?:\.(0+))?")
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")


def recognizes(file: InputFile) -> bool:
    """A workbook is a zip archive, or else has the older format of Microsoft Office."""
    return file.start(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read(file: InputFile, finder: Finder) -> Iterator[Table]:
    with _readable(file), file.binary() as stream, ExitStack() as stack:
        parts: dict[str, Table | ColumnError] = {}
        for name, sheet in _sheets(file, stream, stack).items():
            place = f"{file.place}[{name}]"
            filled = (TopRow(line, line, cells) for line, cells in enumerate(sheet(), 1) if any(cells))
            top = list(islice(filled, HEADER_WITHIN_ROWS))
            width = max((len(row.cells) for row in top), default=0)
            padded = [row._replace(cells=_padded(row.cells, width)) for row in top]
            try:
                header = find_header({"": padded}, place, finder)
                if header:
                    parts[name] = Table(header.layout, in_blocks(_rows(file, sheet, header), place))
            except ColumnError as error:
                parts[name] = error
        yield from content_tables(parts, file.place)


def _rows(file: InputFile, sheet: Sheet, header: Header) -> Iterator[GoodRow]:
    width = len(header.names)
    with _readable(file):
        for line, cells in enumerate(sheet(), 1):
            padded = _padded(cells, width)
            if line > header.row.last_line and not header.is_filler(padded):
                yield line, header.names, padded[:width], sum(map(len, cells))


def _padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))


@contextmanager
def _readable(file: InputFile) -> Iterator[None]:
    try:
        yield
    except MathtagError:
        raise
    except Exception as error:  # a damaged workbook fails in zip, XML or either library
        raise InputError(
            f"{file.place} cannot be read as a workbook: {first_line(error)}\n"
            "If it is a zip archive, unpack it. Otherwise save it again, without a password, as .xlsx or CSV."
        ) from error


def _sheets(file: InputFile, stream: IO[bytes], stack: ExitStack) -> dict[str, Sheet]:
    """Open the named sheet, or else the visible ones. openpyxl streams .xlsx and knows its number formats."""
    parts = []
    if zipfile.is_zipfile(stream):
        with zipfile.ZipFile(stream) as archive:
            file.check_unpacked(sum(part.file_size for part in archive.infolist()))
            parts = archive.namelist()
    sheets: dict[str, tuple[Sheet, bool]] = {}
    if "xl/workbook.xml" in parts:
        import openpyxl  # noqa: PLC0415 - slow to import, and most files are not workbooks

        with warnings.catch_warnings(action="ignore"):  # it warns of styles and extensions that it does not keep
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        stack.callback(book.close)
        for sheet in book.worksheets:
            sheets[sheet.title] = partial(_xlsx_rows, sheet), sheet.sheet_state == "visible"
    if not sheets:  # calamine reads all other workbooks, a whole sheet at a time
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        for sheet in book.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet:
                sheets[sheet.name] = partial(_other_rows, book, sheet.name), sheet.visible == SheetVisibleEnum.Visible
    if file.sheet and file.sheet not in sheets:
        raise InputError(f'{file.place} has no sheet "{file.sheet}". {did_you_mean(file.sheet, sheets)}')
    return {name: rows for name, (rows, visible) in sheets.items() if (name == file.sheet if file.sheet else visible)}


def _xlsx_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # exporters often state them wrongly
    for row in sheet.iter_rows():
        yield [_shown(cell.value, cell.number_format if cell.data_type == "n" else None) for cell in row]


def _other_rows(book: CalamineWorkbook, name: str) -> Iterator[list[str]]:
    for row in book.get_sheet_by_name(name).to_python(skip_empty_area=False):
        yield [_shown(value, None) for value in row]


def _shown(value: Any, number_format: str | None) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if not isinstance(value, int | float):
        return str(value)
    digits = _FIXED_DIGITS.fullmatch(number_format or "")
    if digits:
        # The id 007 is the number 7 in the format 000. A format that would round is not applied.
        shown = f"{value:0{len(digits[0])}.{len(digits[2] or '')}f}"
        if float(shown) == value:
            return shown
    return str(int(value)) if value == int(value) else f"{value:.15g}"
