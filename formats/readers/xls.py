"""The sheets of an .xls file, from Excel 2003 and earlier."""

import io
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from mathtag.formats.readers.number_formats import EPOCH, EPOCH_1904, built_in_format, show_text
from mathtag.formats.readers.sheets import Cell, Line, Sheet, number_cell, rich_text

_SCRIPTS = {1: "sup", 2: "sub"}
_FIRST_OWN_FORMAT = 50  # xlrd lists the built-in formats too, but not all as Excel shows them


def sheets(content: bytes) -> dict[str, Sheet]:
    import xlrd  # type: ignore[import-untyped]  # noqa: PLC0415 - slow to import, and few files need it

    book = xlrd.open_workbook(file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    return {sheet.name: Sheet(not sheet.visibility, partial(_lines, sheet)) for sheet in book.sheets()}


def _lines(sheet: Any) -> Iterator[Line]:
    last_lines = {(row, column): end for row, end, column, _ in sheet.merged_cells}
    for row in range(sheet.nrows):
        filled = [column for column, value in enumerate(sheet.row_values(row)) if value != ""]
        cells = {column: _cell(sheet, row, column) for column in filled}
        yield row + 1, {at: cell._replace(last_line=last_lines.get((row, at), 0)) for at, cell in cells.items()}


def _cell(sheet: Any, row: int, column: int) -> Cell:
    import xlrd  # noqa: PLC0415 - slow to import, and few files need it

    book, cell = sheet.book, sheet.cell(row, column)
    style = book.xf_list[cell.xf_index]
    listed = book.format_map.get(style.format_key)
    code = listed.format_str if listed and style.format_key >= _FIRST_OWN_FORMAT else None
    code = code or built_in_format(style.format_key)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return Cell("TRUE" if cell.value else "FALSE")
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return Cell(xlrd.error_text_from_code[cell.value])
    if cell.ctype != xlrd.XL_CELL_TEXT:
        return number_cell(cell.value, code, EPOCH_1904 if book.datemode else EPOCH, _script(book, style.font_index))
    starts = [(0, style.font_index), *sheet.rich_text_runlist_map.get((row, column), []), (None, 0)]
    runs = [(cell.value[start:end], _script(book, font)) for (start, font), (end, _) in pairwise(starts)]
    return Cell(show_text(rich_text(runs), code))


def _script(book: Any, font: int) -> str:
    return _SCRIPTS.get(book.font_list[font].escapement, "") if font < len(book.font_list) else ""
