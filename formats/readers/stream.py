"""A user's file as bytes or text, whatever its compression and encoding."""

import codecs
import gzip
import hashlib
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import IO, cast

from mathtag.core import limits
from mathtag.core.errors import InputError
from mathtag.formats.readers.table import note_once

DELIMITED_ENDINGS = (".csv", ".tsv", ".tab", ".txt")
_CHUNK_BYTES = 2**20
# UTF-32's marks start like UTF-16's, so they come first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# What Excel saves as CSV on Windows, as "CSV (Macintosh)" and as "CSV (MS-DOS)".
_LEGACY = ("cp1252", "mac_roman", "cp850")
# General detectors take a short Western file for Baltic or Chinese. These are what English math text has.
_EXPECTED = frozenset("’‘“”–—…•÷×°²³½¼¾±·≤≥≠π√£€¢©®«»¨§\xa0áàâäçéèêëíîïñóôöúüßÉ")
_NOT_UTF_8 = re.compile("[\udc80-\udcff]")


def _register_fallback(encoding: str) -> None:
    def decode(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeDecodeError)
        return error.object[error.start : error.end].decode(encoding, "replace"), error.end

    codecs.register_error(f"mathtag-{encoding}", decode)


for _encoding in _LEGACY:
    _register_fallback(_encoding)


@dataclass(frozen=True)
class InputFile:
    path: Path
    place: str
    """Its name in messages."""
    encoding: str | None = None
    sheet: str | None = None

    @property
    def ending(self) -> str:
        return ending_of(self.path)

    def stored(self) -> IO[bytes]:
        """The bytes as they lie, packed or not."""
        self.check_unchanged()
        return self.path.open("rb")

    def check_unchanged(self) -> None:
        """Since it was first opened. Its hash and its rows are read at different times, and must be of one content."""
        if self._first_version != self._version():
            raise InputError(f"{self.place} changed while it was read.\nTry again once it is written.")

    @cached_property
    def _first_version(self) -> tuple[int, ...]:
        return self._version()

    def _version(self) -> tuple[int, ...]:
        status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def is_open_ended(self) -> bool:
        """Whether it is delimited text whose last line has no line break."""
        if self.ending not in DELIMITED_ENDINGS or self._is_gzip:
            return False
        with self.stored() as file:
            file.seek(max(0, self._size - 4))
            return not file.read().rstrip(b"\0").endswith((b"\n", b"\r"))  # UTF-16 and UTF-32 pad with zeros

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        with self.stored() as stored, gzip.open(stored) if self._is_gzip else stored as file:
            yield cast(IO[bytes], file)

    def is_at(self, path: Path) -> bool:
        return path.exists() and path.samefile(self.path)

    @cached_property
    def beside(self) -> list["InputFile"]:
        """What its folder holds."""
        folder = self.place.removesuffix(self.path.name)
        paths = sorted(self.path.parent.iterdir())
        return [replace(self, path=path, place=folder + path.name, sheet=None) for path in paths]

    def content_digest(self) -> str:
        try:
            with self.stored() as file:
                return hashlib.file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()
        except OSError as error:
            raise self.unreadable(error) from error

    def modified(self) -> float:
        return self.path.stat().st_mtime

    def unreadable(self, error: OSError) -> InputError:
        return InputError(f"{self.place} cannot be read: {error.strerror}. Check its path and permissions.")

    def start(self, size: int) -> bytes:
        with self.binary() as file:
            return file.read(size)

    @contextmanager
    def text(self) -> Iterator[io.TextIOWrapper]:
        encoding, errors = (self.encoding, "replace") if self.encoding else self._detected
        with self.binary() as file, io.TextIOWrapper(file, encoding, errors, newline="") as text:
            yield text

    def lines(self) -> Iterator[str]:
        with self.text() as file:
            for number, line in enumerate(iter(partial(file.readline, limits.LINE_CHARACTERS + 1), ""), 1):
                if len(line) > limits.LINE_CHARACTERS:
                    raise InputError(
                        f"{self.place}:{number}: a line of more than {limits.LINE_CHARACTERS:,} characters.\n"
                        "Remove it, or export the file again without embedded attachments."
                    )
                # Files that were joined end to end have a byte order mark each.
                if line := line.removeprefix("\ufeff"):
                    yield line

    def check_unpacked(self, size: int) -> None:
        if size > (most := limits.unpacked_bytes(self._size)):
            raise InputError(
                f"{self.place} unpacks to more than {most:,} bytes, over {limits.EXPANSION} times its size.\n"
                "If it is really content, unpack it or save it as CSV, and name that file."
            )

    @cached_property
    def _size(self) -> int:
        with self.stored() as file:
            return file.seek(0, io.SEEK_END)

    @cached_property
    def _is_gzip(self) -> bool:
        """By content. An archive is read through once, so that a damaged one is refused before any of its rows."""
        with self.stored() as file:
            if file.read(2) != b"\x1f\x8b":
                return False
        try:
            with self.stored() as file, gzip.open(file) as archive:
                while archive.read(_CHUNK_BYTES):
                    self.check_unpacked(archive.tell())
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{self.place} is cut short or damaged: {error}.\nCopy or export it again.") from error
        return True

    @cached_property
    def _detected(self) -> tuple[str, str]:
        """The encoding, and the handler of bytes that are not in it. Old dumps mix UTF-8 and legacy rows."""
        start = self.start(_CHUNK_BYTES)
        for mark, encoding in _BYTE_ORDER_MARKS.items():
            if start.startswith(mark):
                return encoding, "replace"
        even, odd = start[0:200:2].count(0), start[1:200:2].count(0)
        if abs(even - odd) > len(start[:200]) / 4:
            return ("utf-16-be" if even > odd else "utf-16-le"), "replace"
        return "utf-8-sig", f"mathtag-{_legacy_encoding(start, self.place)}"


def ending_of(path: Path) -> str:
    """`.csv` for both `a.CSV` and `a.csv.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _legacy_encoding(start: bytes, place: str) -> str:
    """Windows-1252, unless the bytes that are not UTF-8 clearly read better in another."""
    strays = "".join(_NOT_UTF_8.findall(start.decode("utf-8", "surrogateescape"))).encode("utf-8", "surrogateescape")
    head_start = {"cp1252": 1.5, "mac_roman": 0 if b"\n" in start else 1}

    def score(encoding: str) -> float:
        return head_start.get(encoding, 0) + sum(map(_EXPECTED.__contains__, strays.decode(encoding, "replace")))

    best = max(_LEGACY, key=score)
    if score(best) > 0.8 * len(strays):
        return best
    note_once(f"{place} is not UTF-8, and is read as Windows-1252. If its text looks wrong, set its encoding.")
    return "cp1252"
