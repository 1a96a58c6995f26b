"""A reviewer's sheet, as a workbook or a CSV."""

import codecs
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from mathtag.core.errors import InputError
from mathtag.formats.writers.files import text_cell, write_delimited

Rows = list[dict[str, Any]]


class Form(NamedTuple):
    title: str
    to_fill: str
    """The yellow column."""
    instructions: Sequence[str]
    wording: Mapping[str, str] = {}
    """By code, for a sheet of all standards."""


SheetWriter = Callable[[Path, Rows, Form], None]

# The headers of a workbook's other sheets.
ASIDES = INSTRUCTIONS_HEADER, STANDARDS_HEADER = ("How to review",), ("code", "wording")
# In characters, by the start of a column's name.
_WIDTHS = {"row": 5, "text": 60, "decision": 16, "probability": 13, "wording": 42, "why": 20, "note": 30, "key": 40}
_USUAL_WIDTH, _LINE_POINTS, _MOST_LINES = 15, 15, 12
_TO_FILL = PatternFill("solid", fgColor="FFF2CC")


def sheet_writer(path: Path) -> SheetWriter:
    writers = {".xlsx": _write_workbook, ".csv": _write_csv}
    if path.is_dir() or path.suffix.lower() not in writers:
        raise InputError(f"{path}: a sheet for review is an .xlsx or a .csv file. Name one.")
    return writers[path.suffix.lower()]


def _write_csv(path: Path, rows: Rows, form: Form) -> None:
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # or Excel shows × and ÷ as two wrong characters each
        write_delimited(file, [pa.Table.from_pylist(rows)], ",")


def _write_workbook(path: Path, rows: Rows, form: Form) -> None:
    book, names = Workbook(write_only=True), list(rows[0])
    widths = [_WIDTHS.get(name.partition("_")[0], _USUAL_WIDTH) for name in names]
    sheet = _sheet(book, form.title, names, widths, "D2")
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(names))}{len(rows) + 1}"
    for number, row in enumerate(rows, 2):
        lines = max(len(str(value)) // width + 1 for value, width in zip(row.values(), widths, strict=True))
        sheet.row_dimensions[number].height = _LINE_POINTS * min(lines + 1, _MOST_LINES)
        sheet.append([_cell(sheet, value, name, name == form.to_fill) for name, value in row.items()])
    sheet = _sheet(book, "instructions", INSTRUCTIONS_HEADER, [100], "A2")
    for line in form.instructions:
        sheet.append([line])
    if form.wording:
        sheet = _sheet(book, "standards", STANDARDS_HEADER, [14, 140], "A2")
        for standard in form.wording.items():
            sheet.append([_cell(sheet, value) for value in standard])
    book.save(path)


def _sheet(book: Workbook, title: str, names: Sequence[str], widths: list[int], frozen: str) -> Any:
    sheet = book.create_sheet(title)
    sheet.freeze_panes, header = frozen, [_cell(sheet, name) for name in names]
    for column, (cell, width) in enumerate(zip(header, widths, strict=True), 1):
        sheet.column_dimensions[get_column_letter(column)].width, cell.font = width, Font(bold=True)
    sheet.append(header)
    return sheet


def _cell(sheet: Any, value: Any, column: str = "", to_fill: bool = False) -> Any:
    cell = text_cell(sheet, value)
    cell.alignment = Alignment(wrap_text=True, vertical="top", horizontal="left")
    if to_fill:
        cell.fill, cell.number_format = _TO_FILL, "@"  # as text, or 1,2 would become a number
    elif column.startswith("probability"):
        cell.number_format = "0%"
    return cell
