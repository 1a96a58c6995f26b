"""Detecting a text file's encoding, with charset-normalizer."""

import codecs
import io
from functools import partial
from itertools import filterfalse, islice
from typing import IO

from charset_normalizer import from_bytes

UTF_8 = "utf-8-sig"
# What Excel saves as CSV on Windows, as "CSV (Macintosh)" and as "CSV (MS-DOS)".
CODE_PAGES = ["cp1252", "mac_roman", "cp850"]
_MATH_TEXT = "’‘“”–—…•÷×°²³½¼¾±·≤≥≠π√£€¢©®«»¨§\xa0áàâäçéèêëíîïñóôöúüßÉ"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Handle a decoding error. Old database dumps are UTF-8 with some rows in Windows-1252."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252"), error.end


codecs.register_error("cp1252", _as_windows_1252)


def detect_encoding(file: IO[bytes]) -> tuple[str, str]:
    """Name the file's encoding and error handler. Where none fits, reading fails at the first byte beyond UTF-8."""
    start = file.read(64)
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):  # first, since one starts like UTF-16's mark
        return "utf-32", "strict"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16", "strict"
    if b"\0" in start[:4]:
        wide = from_bytes(start, cp_isolation=["utf_16_le", "utf_16_be"], threshold=1).best()
        return wide.encoding if wide else UTF_8, "strict"
    # Only lines beyond ASCII say anything, and the first of them may come late.
    file.seek(0)
    with io.TextIOWrapper(file, "utf-8", "surrogateescape", newline="") as text:
        lines = list(islice(filterfalse(str.isascii, iter(partial(text.readline, 1000), "")), 1000))
    # One line of valid UTF-8 decides: read in a code page, such lines would be garbled without an error.
    if not lines or any(line.encode(errors="ignore").decode() == line for line in lines):
        return UTF_8, "cp1252"
    sample = "".join(lines).encode(errors="surrogateescape")
    # The library finds "12 Ö 4" as likely as "12 ÷ 4", and a formula unlikely, so the signs of math text decide.
    # Windows is by far the most common source, and lines that end without \n point to a Macintosh.
    head_starts = {"cp1252": 1.5, "mac_roman": 0 if b"\n" in sample else 1}
    scores = {}
    for match in from_bytes(sample, cp_isolation=CODE_PAGES, threshold=100, preemptive_behaviour=False):
        signs = sum(map(str(match).count, _MATH_TEXT))
        is_legible = match.chaos < (1 if match.encoding == "cp1252" else 0.2)
        if is_legible or signs > 0.8 * sum(byte > 127 for byte in sample):
            scores[match.encoding] = signs + head_starts.get(match.encoding, 0)
    return max(scores, key=scores.__getitem__, default=UTF_8), "strict"
