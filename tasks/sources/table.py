"""What every file reader gives back."""

import codecs
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mathtag.core.errors import InputError
from mathtag.tasks.sources.columns import Layout

_BYTE_ORDER_MARKS = {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_BINARY_SIGNATURES = {
    b"PK\x03\x04": "an Excel workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"PAR1": "a Parquet file",
}


class Row(NamedTuple):
    location: str
    values: dict[str, Any]
    problem: str | None = None
    """Why the row is no record. Its whole content is then in `unread`."""
    unread: str = ""


class Table(NamedTuple):
    layout: Layout
    rows: Iterator[Row]


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("mathtag-windows-1252", _as_windows_1252)


def open_text(path: Path, place: str) -> io.TextIOWrapper:
    """UTF-8 or UTF-16. Bytes that are not UTF-8 are read as Windows-1252, which is what Excel saves."""
    with path.open("rb") as file:
        start = file.read(4)
    for signature, what in _BINARY_SIGNATURES.items():
        if start.startswith(signature):
            raise InputError(f"{place} is {what}, whatever its name says. Unpack it, rename it or save it as CSV.")
    unmarked = {(False, True): "utf-16-le", (True, False): "utf-16-be"}.get((start[:1] == b"\0", start[1:2] == b"\0"))
    if encoding := _BYTE_ORDER_MARKS.get(start[:2], unmarked):
        return path.open(encoding=encoding, errors="replace", newline="")
    return path.open(encoding="utf-8-sig", errors="mathtag-windows-1252", newline="")
