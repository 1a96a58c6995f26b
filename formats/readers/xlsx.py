"""The sheets of an .xlsx file, streamed.

openpyxl's streaming reader does not give merged ranges, and makes every cell up to a row's last formatted one.
"""

import posixpath
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple
from zipfile import ZipFile

from mathtag.formats.readers.number_formats import EPOCH, EPOCH_1904, built_in_format, is_date_format, show_text
from mathtag.formats.readers.sheets import Cell, Line, Run, Sheet, elements, number_cell, rich_text

_WORKBOOK = "xl/workbook.xml"
_SCRIPTS = {"superscript": "sup", "subscript": "sub"}
_MERGE = re.compile(rb"""mergeCell(?<=[<:]mergeCell)\s+ref=["']([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)["']""")
_CHUNK_BYTES = 2**20
_OVERLAP_BYTES = 100


class _Style(NamedTuple):
    number_format: str = "General"
    script: str = ""


def recognizes(archive: ZipFile) -> bool:
    return _WORKBOOK in archive.namelist()


def sheets(archive: ZipFile) -> dict[str, Sheet]:
    return _Workbook(archive).sheets


class _Workbook:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self.epoch = EPOCH
        self.styles: dict[str, _Style] = {}
        self.strings: list[list[Run]] = []
        self.sheets: dict[str, Sheet] = {}
        self.shared_text = lru_cache(1024)(lambda index, script: rich_text(self.strings[int(index)], script))
        self.merges = cache(self._merges)
        worksheets = {}
        parts = {"sharedStrings": "xl/sharedStrings.xml", "styles": "xl/styles.xml"}
        names = set(archive.namelist())
        for link in elements(archive.open("xl/_rels/workbook.xml.rels"), "Relationship"):
            kind = link.get("Type").rpartition("/")[2]
            parts[kind] = posixpath.normpath(posixpath.join("/xl", link.get("Target"))).lstrip("/")
            if kind == "worksheet" and parts[kind] in names:
                worksheets[link.get("Id")] = parts[kind]
        if parts["sharedStrings"] in names:
            self.strings = list(map(_runs, elements(archive.open(parts["sharedStrings"]), "si")))
        if parts["styles"] in names:
            [self.styles] = map(_styles, elements(archive.open(parts["styles"]), "styleSheet"))
        for element in elements(archive.open(_WORKBOOK), "workbookPr", "sheet"):
            if element.get("date1904") in ("1", "true"):
                self.epoch = EPOCH_1904
            link_id = next((value for name, value in element.items() if name.endswith("}id")), None)
            if link_id in worksheets:
                is_visible = element.get("state", "visible") == "visible"
                self.sheets[element.get("name")] = Sheet(is_visible, partial(self._lines, worksheets[link_id]))

    def _lines(self, part: str) -> Iterator[Line]:
        merges = self.merges(part)
        line = 0
        for row in elements(self.archive.open(part), "row"):
            line = int(float(row.get("r", line + 1)))
            cells = {}
            column = -1
            for element in row.iterchildren("{*}c"):
                column = _column(element.get("r", "").rstrip("0123456789")) if element.get("r") else column + 1
                cell = self._cell(element) if len(element) else None
                if cell and cell.shown:
                    is_merged = (line, column) in merges
                    cells[column] = cell._replace(last_line=merges[line, column]) if is_merged else cell
            yield line, cells

    def _cell(self, element: Any) -> Cell | None:
        number_format, script = self.styles.get(element.get("s", "0")) or _Style()
        kind = element.get("t", "n")
        value = element.findtext("{*}v")
        if kind == "inlineStr":
            runs = [run for string in element.iterchildren("{*}is") for run in _runs(string)]
            return Cell(show_text(rich_text(runs, script), number_format))
        if not value:
            return None
        if kind == "s":
            return Cell(show_text(self.shared_text(value, script), number_format))
        if kind == "b":
            return Cell("FALSE" if value in ("0", "false") else "TRUE")
        if kind == "d" and value[4:5] == "-":
            days = (datetime.fromisoformat(value).replace(tzinfo=None) - self.epoch) / timedelta(days=1)
            return number_cell(days, number_format if is_date_format(number_format) else "yyyy-mm-dd", self.epoch)
        if kind != "n":
            return Cell(show_text(rich_text([(value, None)], script), number_format))
        return number_cell(int(value) if value.isdecimal() else float(value), number_format, self.epoch, script)

    def _merges(self, part: str) -> dict[tuple[int, int], int]:
        """The last row of each merged range, by its first cell. They follow the rows, so a quick search comes first."""
        merges = {}
        text = b""
        with self.archive.open(part) as xml:
            for chunk in iter(partial(xml.read, _CHUNK_BYTES), b""):
                text = text[-_OVERLAP_BYTES:] + chunk
                for letters, first, last in _MERGE.findall(text):
                    merges[int(first), _column(letters.decode())] = int(last)
        return merges


def _styles(stylesheet: Any) -> dict[str, _Style]:
    own = {code.get("numFmtId"): code.get("formatCode") for code in stylesheet.iterfind("{*}numFmts/{*}numFmt")}
    scripts = dict(enumerate(map(_script, stylesheet.iterfind("{*}fonts/{*}font"))))
    styles = {}
    for index, style in enumerate(stylesheet.iterfind("{*}cellXfs/{*}xf")):
        number = style.get("numFmtId", "0")
        script = scripts.get(int(style.get("fontId", 0)), "")
        styles[str(index)] = _Style(own.get(number) or built_in_format(int(number)), script)
    return styles


def _runs(string: Any) -> list[Run]:
    """A run with no font of its own has the cell's. Phonetic guides are left out."""
    runs: list[Run] = [(text.text or "", None) for text in string.iterchildren("{*}t")]
    for run in string.iterchildren("{*}r"):
        font = run.find("{*}rPr")
        runs.append((run.findtext("{*}t") or "", None if font is None else _script(font)))
    return runs


def _script(font: Any) -> str:
    alignment = font.find("{*}vertAlign")
    return "" if alignment is None else _SCRIPTS.get(alignment.get("val"), "")


@cache
def _column(letters: str) -> int:
    if not re.fullmatch("[A-Za-z]{1,3}", letters):
        raise ValueError(f"{letters[:20]} names no column")
    return sum(26**place * (ord(letter) - ord("A") + 1) for place, letter in enumerate(letters.upper()[::-1])) - 1
