"""Writing a sheet for a reviewer or a rater to fill in, as a workbook or a CSV."""

import codecs
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from mathtag.core.errors import InputError
from mathtag.formats.writers.files import add_sheet, excel_cell, write_delimited

# The headers of a workbook's other sheets, which an import skips.
HELP_SHEET_HEADERS = ("How to review",), ("code", "wording")
# In characters, by the first word of a column's name.
_WIDTHS = {
    "grade": 8,
    "unit": 20,
    "title": 26,
    "candidate": 38,
    "text": 60,
    "decision": 16,
    "wording": 42,
    "second": 42,
    "why": 20,
    "note": 30,
    "key": 40,
}
_LINE_POINTS = 15
_MAX_LINES = 12


class Form(NamedTuple):
    title: str
    column_to_fill: str
    instructions: Sequence[str]
    wording: Mapping[str, str] = {}
    """The standards' wording by code, if the workbook is to list them."""
    choices: Sequence[str] = ()
    """Adjacent columns, whose cells a drop-down in the column to fill offers. The cell still takes any text."""
    hidden: Collection[str] = ()


def sheet_writer(path: Path) -> Callable[[Path, list[dict[str, Any]], Form], None]:
    if path.is_dir() or path.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"{path}: a sheet for review is an .xlsx or a .csv file. Name one.")
    return _write_csv if path.suffix.lower() == ".csv" else _write_workbook


def _write_csv(path: Path, rows: list[dict[str, Any]], form: Form) -> None:
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # or Excel shows × and ÷ as two wrong characters each
        write_delimited(file, [pa.Table.from_pylist(rows)], ",")


def _write_workbook(path: Path, rows: list[dict[str, Any]], form: Form) -> None:
    book = Workbook(write_only=True)
    widths = {name: _WIDTHS.get(name.partition("_")[0], 15) for name in rows[0]}
    sheet = add_sheet(book, form.title, {name: width * (name not in form.hidden) for name, width in widths.items()})
    if form.choices:
        letters = {name: get_column_letter(number) for number, name in enumerate(widths, 1)}
        sheet.data_validations.append(_drop_down(letters, form, len(rows)))
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(widths))}{len(rows) + 1}"
    for number, row in enumerate(rows, 2):
        lines = max(
            len(str(value)) // widths[name] + 1 for name, value in row.items() if name not in ("link", *form.hidden)
        )
        sheet.row_dimensions[number].height = _LINE_POINTS * min(lines + 1, _MAX_LINES)
        sheet.append([_cell(sheet, value, name, form) for name, value in row.items()])
    sheet = add_sheet(book, "instructions", {"How to review": 100})
    for line in form.instructions:
        sheet.append([line])
    if form.wording:
        sheet = add_sheet(book, "standards", {"code": 14, "wording": 140})
        for code, wording in form.wording.items():
            sheet.append([_cell(sheet, code, "code", form), _cell(sheet, wording, "wording", form)])
    book.save(path)


def _drop_down(letters: dict[str, str], form: Form, rows: int) -> DataValidation:
    """It points at cells of its own row. A list that is written into it would stay behind when the rows are sorted."""
    choices, to_fill = [letters[name] for name in form.choices if name in letters], letters[form.column_to_fill]
    cells = f"{to_fill}2:{to_fill}{rows + 1}"
    return DataValidation(type="list", formula1=f"${choices[0]}2:${choices[-1]}2", sqref=cells, showErrorMessage=False)


def _cell(sheet: Any, value: Any, column: str, form: Form) -> Any:
    cell = excel_cell(sheet, value)
    cell.alignment = Alignment(wrap_text=True, vertical="top", horizontal="left")
    if column == form.column_to_fill:
        cell.fill = PatternFill("solid", fgColor="FFF2CC")
        cell.number_format = "@"  # as text, or 1,2 would become a number
    elif column == "link" and value:
        cell.hyperlink, cell.font = value, Font(color="0563C1", underline="single")
    return cell
