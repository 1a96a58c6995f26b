"""Detecting a text file's encoding."""

import codecs
import io
import re
from contextlib import suppress
from functools import partial
from itertools import filterfalse, islice
from typing import IO

from charset_normalizer import from_bytes

from mathtag.core.errors import InputError

UTF_8 = "utf-8-sig"
# What Excel saves as CSV on Windows, as "CSV (Macintosh)" and as "CSV (MS-DOS)".
CODE_PAGES = ["cp1252", "mac_roman", "cp850"]
REMEDY = 'Save it as UTF-8, or name its encoding: encoding = "{0}" in mathtag.toml, or --encoding {0}.'

_ACCENTED = "[À-ÖØ-öø-ÿŒœŠšŽžŸ]"
_LETTER = "[A-Za-zÀ-ÖØ-öø-ÿŒœŠšŽžŸ]"
# What math text turns into under the wrong code page. charset-normalizer finds "12 Ö 4" as likely as "12 ÷ 4".
_MISFITS = re.compile(
    "|".join(
        (
            r"[ýÝ¦¸˜ˆ˘˙˚˝˛ˇıﬁﬂ⁄‗\u2500-\u25a0\uf8ff]",  # rare letters, bare accents, and pieces of boxes
            rf"(?<!{_LETTER})(?![àèéØÀÈÉ]|(?<=\d )ó \d){_ACCENTED}(?!{_LETTER})",  # a letter that is no word
            rf"(?<=\d){_ACCENTED}(?!{_LETTER}{{2}})",
            r"(?<=[a-zß-öø-ÿ])[À-ÖØ-ÞŒŠŽŸ]",  # a capital inside a word
            rf"(?<={_ACCENTED}{{3}}){_ACCENTED}",
            r"[÷≈≤≥≠] ?(?=[.,;?]|\r|\n|$)|[£¤](?=[^\W\d])|(?<=[a-z])[³¹](?=[a-z]{3})",
            r"(?<=\b[a-z])ü\b|(?<=\b(?:[ckm]m|ft|in|yd))ü\b",  # the cube of MS-DOS
            r"(?<=\s)[²³¹](?=\s)|(?<=\w)[²³](?=\d)|(?<=[\s(\d])¹(?=[a-z])",  # ≤, ≥ and π of a Macintosh
            r"[¡¿](?![\w¡¿«“$(])|(?<=\w)[¡¿‚„]|(?<=[\s\d])\xad|¬(?![\w(])|«(?![^«»]{0,1000}»|[^\W\d])",
            rf"(?<={_LETTER}{{2}})[¢£¥©®™†‡‰§¶±¼½¾¹³√∞≈∆∂∑∏∫Ωπ≤≥≠◊ƒ‹›”](?={_LETTER})",  # a sign inside a word
        )
    )
)
# Text that was garbled before it was saved, which cleaning repairs.
_GARBLED = re.compile(r"[ÃÂ](?:\??[^\x00-\x7f])+|â€[^\x00-\x7f]*")
# In Windows-1252, × before a fraction or a no-break space is also valid UTF-8.
_TIMES_AS_UTF_8 = re.compile("[\u05e0\u05fc-\u05fe]")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Handle a decoding error. Old database dumps are UTF-8 with some rows in Windows-1252."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252"), error.end


codecs.register_error("cp1252", _as_windows_1252)


def detect_encoding(file: IO[bytes], place: str) -> tuple[str, str]:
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
    if not lines or any(map(_is_utf_8, lines)):
        return UTF_8, "cp1252"
    sample = "".join(lines)[:100_000].encode(errors="surrogateescape")
    return UTF_8 if b"\0" in sample else _code_page(sample, place), "strict"


def _is_utf_8(line: str) -> bool:
    return line.encode(errors="ignore").decode() == line and not _TIMES_AS_UTF_8.sub("", line).isascii()


def _code_page(sample: bytes, place: str) -> str:
    """Choose the code page under which the fewest characters are out of place. Ask if two fit about equally."""
    signs = sum(byte > 127 for byte in sample)
    texts = {}
    for name in CODE_PAGES:
        with suppress(UnicodeDecodeError):
            texts[name] = sample.decode(name)
    misfits = {
        name: len(_MISFITS.findall(_GARBLED.sub("?", text) if name == "cp1252" else text))
        for name, text in texts.items()
    }
    fewest = min(misfits.values())
    if fewest > max(1, signs / 5):
        return UTF_8
    fitting = [name for name, count in misfits.items() if count <= 2 * fewest]
    # Windows is by far the most common source, unless the lines end as on an old Macintosh.
    is_from_macintosh = b"\r" in sample and b"\n" not in sample and "mac_roman" in fitting
    if misfits.get("cp1252", signs) <= fewest + signs // 20 and "cp1252" in texts and not is_from_macintosh:
        return "cp1252"
    if len(fitting) == 1 and fewest <= signs / 5:
        if is_from_macintosh or misfits.get("cp1252") != 1:  # a single odd character may be meant
            return fitting[0]
        fitting.append("cp1252")
    first = next(index for index, byte in enumerate(sample) if byte > 127)
    readings = " or ".join(f"{texts[name][max(0, first - 15) : first + 15].strip()!r} ({name})" for name in fitting)
    raise InputError(
        f"{place} is not UTF-8, and its encoding is unclear: it may read {readings}.\n{REMEDY.format(fitting[0])}"
    )
