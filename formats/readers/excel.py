"""Workbooks, with each cell as the text that it shows."""

import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, time
from functools import partial
from itertools import islice
from typing import IO, Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mathtag.core import limits
from mathtag.core.errors import InputError, MathtagError, did_you_mean, first_line
from mathtag.formats.readers import ods, xls, xlsx
from mathtag.formats.readers.header import HEADER_WITHIN_ROWS, Header, TopRow, find_header
from mathtag.formats.readers.number_formats import plain_number
from mathtag.formats.readers.sheets import Cell, Line, Sheet, rich_text
from mathtag.formats.readers.stream import InputFile
from mathtag.formats.readers.table import ColumnError, Finder, GoodRow, Table, content_tables, in_blocks

# Which form of a cell a role reads, if not what is shown. An id or a code must not be rounded into another, and a mark
# or a grade is read as a number, whatever its format.
_FORMS = {
    **dict.fromkeys(["id", "item_id", "question_id", "standards"], "exact"),
    **dict.fromkeys(["mark", "grade"], "stored"),
}
# Past these, a column is read only if it has something in the first rows, so that a stray far cell costs little.
_ALWAYS_READ_COLUMNS = 100
_EMPTY = Cell("")


def recognizes(file: InputFile) -> bool:
    """A workbook is a zip archive, or else has the older format of Microsoft Office."""
    return file.start(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read(file: InputFile, finder: Finder) -> Iterator[Table]:
    with _readable(file), file.binary() as stream, ExitStack() as stack:
        parts: dict[str, Table | ColumnError] = {}
        for name, sheet in _chosen(file, _sheets(file, stream, stack)).items():
            place = f"{file.place}[{name}]"
            top = list(islice(_lines_below(0, file, sheet), HEADER_WITHIN_ROWS))
            used = {column for _, cells in top for column in cells}
            width = max(used, default=-1) + 1
            columns = sorted(used.union(range(min(width, _ALWAYS_READ_COLUMNS))))
            rows = [TopRow(line, line, _shown(cells, columns)) for line, cells in top]
            try:
                header = find_header({"": rows}, place, finder)
                if header:
                    parts[name] = Table(header.layout, in_blocks(_rows(file, sheet, header, columns), place))
            except ColumnError as error:
                parts[name] = error
        yield from content_tables(parts, file.place)


def _rows(file: InputFile, sheet: Sheet, header: Header, columns: list[int]) -> Iterator[GoodRow]:
    forms = [
        (header.names.index(name), form)
        for role, form in _FORMS.items()
        for name in header.layout[role]
        if name in header.names
    ]
    names_size = sum(map(len, header.names))
    with _readable(file):
        for line, cells in _lines_below(header.row.last_line, file, sheet, names_size):
            texts = _shown(cells, columns)
            if not header.is_filler(texts):
                for index, form in forms:
                    texts[index] = getattr(cells.get(columns[index], _EMPTY), form) or texts[index]
                yield line, header.names, texts, sum(map(len, texts))


def _shown(cells: dict[int, Cell], columns: list[int]) -> list[str]:
    return [cells.get(column, _EMPTY).shown for column in columns]


def _lines_below(header_line: int, file: InputFile, sheet: Sheet, names_size: int = 0) -> Iterator[Line]:
    """Yield the rows that hold something of their own. A merged cell is repeated down, but not across.

    A workbook stores a text once for all its cells, so what the rows come to is checked as they are read.
    """
    merged: dict[int, Cell] = {}
    size = 0
    for line, own in sheet.lines():
        if own and line > header_line:
            cells = own | {column: cell for column, cell in merged.items() if cell.last_line >= line}
            merged = {column: cell for column, cell in cells.items() if cell.last_line > line}
            size += names_size + sum(len(cell.shown) + limits.VALUE_BYTES for cell in cells.values())
            file.check_unpacked(size)
            yield line, cells


@contextmanager
def _readable(file: InputFile) -> Iterator[None]:
    try:
        yield
    except MathtagError:
        raise
    except Exception as error:  # a damaged workbook fails in zip, XML or a library
        raise InputError(
            f"{file.place} cannot be read as a workbook: {first_line(error)}\n"
            "If it is a zip archive, unpack it. Otherwise save it again, without a password, as .xlsx or CSV."
        ) from error


def _sheets(file: InputFile, stream: IO[bytes], stack: ExitStack) -> dict[str, Sheet]:
    if file.start(2) != b"PK":
        return xls.sheets(stream.read())
    archive = stack.enter_context(zipfile.ZipFile(stream))
    file.check_unpacked(sum(part.file_size for part in archive.infolist()))
    for kind in (xlsx, ods):
        if kind.recognizes(archive):
            sheets: dict[str, Sheet] = kind.sheets(archive)
            return sheets
    stream.seek(0)
    book = CalamineWorkbook.from_filelike(stream)
    return {
        sheet.name: Sheet(sheet.visible == SheetVisibleEnum.Visible, partial(_unformatted_lines, book, sheet.name))
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    }


def _chosen(file: InputFile, sheets: dict[str, Sheet]) -> dict[str, Sheet]:
    """The named sheet, or else the visible ones."""
    if file.sheet and file.sheet not in sheets:
        raise InputError(f'{file.place} has no sheet "{file.sheet}". {did_you_mean(file.sheet, sheets)}')
    return {name: sheet for name, sheet in sheets.items() if (name == file.sheet if file.sheet else sheet.is_visible)}


def _unformatted_lines(book: CalamineWorkbook, name: str) -> Iterator[Line]:
    """calamine reads the other kinds, such as .xlsb, a whole sheet at a time. It gives values without formats."""
    for line, row in enumerate(book.get_sheet_by_name(name).to_python(skip_empty_area=False), 1):
        yield line, {column: Cell(_unformatted(value)) for column, value in enumerate(row) if value != ""}


def _unformatted(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return plain_number(value) if isinstance(value, int | float) else rich_text([(str(value), "")])
