"""A user's file as bytes or text, whatever its compression and encoding."""

import gzip
import hashlib
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import IO, cast

from mathtag.core import limits
from mathtag.core.errors import InputError
from mathtag.formats.readers.encoding import CODE_PAGES, REMEDY, UTF_8, detect_encoding
from mathtag.formats.readers.table import note_once

DELIMITED_ENDINGS = (".csv", ".tsv", ".tab", ".txt")
_CHUNK_BYTES = 2**20


@dataclass(frozen=True)
class InputFile:
    path: Path
    place: str
    """The name of the file in messages and in its rows' locations."""
    encoding: str | None = None
    sheet: str | None = None

    @property
    def ending(self) -> str:
        return ending_of(self.path)

    def stored(self) -> IO[bytes]:
        """Open the bytes as they are stored, compressed or not."""
        self.check_unchanged()
        return self.path.open("rb")

    def check_unchanged(self) -> None:
        """Refuse a file that has changed since it was first opened: its digest and its rows must agree."""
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
        """Open the bytes, decompressed."""
        with self.stored() as stored, gzip.open(stored) if self._is_gzip else stored as file:
            yield cast(IO[bytes], file)

    def is_at(self, path: Path) -> bool:
        return path.exists() and path.samefile(self.path)

    @cached_property
    def beside(self) -> list["InputFile"]:
        """Everything in the same folder."""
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

    def first_text(self) -> str:
        """Return enough of the text to tell its format by. It is decoded leniently, since it may be no text at all."""
        encoding = UTF_8
        with suppress(InputError):  # an unclear code page matters only once the file is known to be text
            encoding = self._decoding[0]
        return self.start(_CHUNK_BYTES).decode(encoding, "replace").lstrip("\ufeff").lstrip()

    @contextmanager
    def text(self) -> Iterator[io.TextIOWrapper]:
        encoding, errors = self._decoding
        if not self.encoding and encoding in CODE_PAGES:
            note_once(f"{self.place} is not UTF-8, and is read as {encoding}. If that is wrong, set encoding.")
        try:
            with self.binary() as file, io.TextIOWrapper(file, encoding, errors, newline="") as text:
                yield text
        except UnicodeDecodeError as error:
            name = encoding.removesuffix("-sig")
            before = error.object[: error.start].decode(name, "ignore")[-40:]
            raise InputError(
                f"{self.place} is not {name} text: the bytes after {before!r} do not fit.\n" + REMEDY.format("cp1251")
            ) from None

    def lines(self) -> Iterator[str]:
        with self.text() as file:
            for number, line in enumerate(iter(partial(file.readline, limits.LINE_CHARACTERS + 1), ""), 1):
                if len(line) > limits.LINE_CHARACTERS:
                    raise InputError(
                        f"{self.place}:{number}: a line of more than {limits.LINE_CHARACTERS:,} characters.\n"
                        "Remove it, or export the file again without embedded attachments."
                    )
                yield line.removeprefix("\ufeff")  # files that were joined end to end have a byte order mark each

    def check_unpacked(self, size: int) -> None:
        """Refuse a compressed file that unpacks too far. The limit is a ratio, so real content may have any size."""
        limit = max(limits.ALWAYS_UNPACKED_BYTES, self._size * limits.EXPANSION)
        if size > limit:
            raise InputError(
                f"{self.place} unpacks to more than {limit:,} bytes, over {limits.EXPANSION} times its size.\n"
                "If it is really content, unpack it or save it as CSV, and name that file."
            )

    @cached_property
    def _size(self) -> int:
        with self.stored() as file:
            return file.seek(0, io.SEEK_END)

    @cached_property
    def _is_gzip(self) -> bool:
        """A gzip file is read through once, so that a damaged one is refused before any of its rows."""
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
    def _decoding(self) -> tuple[str, str]:
        with self.binary() as file:
            return (self.encoding, "strict") if self.encoding else detect_encoding(file, self.place)


def ending_of(path: Path) -> str:
    """Return `.csv` for both `a.CSV` and `a.csv.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix
