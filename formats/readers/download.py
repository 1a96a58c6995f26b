"""A file at a URL, behind a temporary copy: readers open a file several times, and some must seek."""

import io
import os
import tempfile
import weakref
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from mathtag.core.errors import MathtagError
from mathtag.core.retries import with_retries
from mathtag.core.urls import is_web, public_name
from mathtag.formats.readers import remote
from mathtag.formats.readers.stream import InputFile

# Enough for a check of the first rows. The rest comes in one go, as servers drop a connection that waits for a model.
START_BYTES = 2**23


class _Copy:
    """The start of the file, or all of it."""

    def __init__(self, url: str) -> None:
        self.url, self.size, self.is_whole = url, 0, False
        descriptor, name = tempfile.mkstemp(prefix="mathtag-")
        os.close(descriptor)
        self.path = Path(name)
        weakref.finalize(self, self.path.unlink, missing_ok=True)

    def extend(self, needed: float) -> None:
        if self.is_whole or needed <= self.size:
            return
        try:
            with_retries(lambda: self._download(needed))
        except OSError as error:
            raise MathtagError(
                f"{public_name(self.url)} cannot be copied to {self.path.parent}: {error.strerror}.\n"
                "Make room there, or name another folder in TMPDIR."
            ) from error

    def _download(self, needed: float) -> None:
        """From the start again, since a server may not send ranges."""
        with closing(remote.chunks(self.url)) as chunks, self.path.open("r+b") as file:
            for chunk in chunks:
                if not chunk.startswith(known := file.read(len(chunk))):
                    raise self._changed()
                file.write(chunk[len(known) :])
                if needed <= START_BYTES < file.tell():
                    self.size = file.tell()
                    return
            if file.read(1):
                raise self._changed()
        self.is_whole = True

    def _changed(self) -> MathtagError:
        return MathtagError(f"{public_name(self.url)} changed while it was read.\nTry again once it is written.")


class _Reader(io.FileIO):
    def __init__(self, copy: _Copy) -> None:
        super().__init__(copy.path)
        self.copy = copy

    def readinto(self, buffer: Any) -> int:
        self.copy.extend(self.tell() + len(buffer))
        return super().readinto(buffer) or 0

    def readall(self) -> bytes:
        self.copy.extend(float("inf"))
        return super().readall()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_END:
            self.copy.extend(float("inf"))
        return super().seek(offset, whence)


@dataclass(frozen=True)
class RemoteFile(InputFile):
    """Its `path` only gives its name."""

    url: str = field(default="", repr=False)

    def stored(self) -> IO[bytes]:
        return io.BufferedReader(_Reader(self._copy))

    def modified(self) -> float:
        return with_retries(lambda: remote.modified(self.url))

    def is_at(self, path: Path) -> bool:
        return False

    def check_unchanged(self) -> None:
        """Its copy does not change."""

    @cached_property
    def beside(self) -> list[InputFile]:
        folder, names = remote.names_beside(self.url)
        return [remote_file(remote.joined(folder, name), self.encoding, None) for name in names]

    @cached_property
    def _copy(self) -> _Copy:
        return _Copy(self.url)


def remote_file(url: str, encoding: str | None, sheet: str | None) -> InputFile:
    place = unquote(public_name(url)) if is_web(url) else public_name(url)
    return RemoteFile(Path(place.rpartition("/")[2]), place, encoding, sheet, url)
