"""Noticing that a stored file has been damaged. A file's checksum lies beside it, as `.NAME.crc32`."""

import os
import zlib
from functools import lru_cache
from pathlib import Path

_ENDING = ".crc32"
_CHUNK_BYTES = 2**20


def checksum_path(path: Path) -> Path:
    return path.with_name(f".{path.name}{_ENDING}")


def record_checksum(path: Path, content: Path | None = None) -> None:
    """Pass as `content` the temporary file that is about to become `path`, so that `path` never lacks a checksum."""
    with checksum_path(path).open("wb") as file:
        file.write(_checksum(content or path))
        file.flush()
        os.fsync(file.fileno())


def record_checksums(folder: Path) -> None:
    """Give each file in or below the folder a checksum, except for the notes that people may edit."""
    for path in list(folder.rglob("[!.]*")):
        if path.is_file() and path.suffix not in (".md", ".txt") and not checksum_path(path).exists():
            record_checksum(path)


def is_intact(path: Path) -> bool:
    """Whether a file, or a folder with all its files, exists and matches its recorded checksums."""
    if path.is_dir():
        return not damaged_files(path)
    try:
        recorded = checksum_path(path).read_bytes()
    except FileNotFoundError:
        recorded = b""
    return path.is_file() and (not recorded or recorded == _checksum(path))


def damaged_files(folder: Path) -> list[Path]:
    """The files in or below the folder that are missing, or do not match their checksums."""
    files = (path.with_name(path.name[1:].removesuffix(_ENDING)) for path in sorted(folder.rglob(f".*{_ENDING}")))
    return [path for path in files if not is_intact(path)]


def _checksum(path: Path) -> bytes:
    status = path.stat()
    return _read_checksum(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=20_000)
def _read_checksum(path: Path, version: tuple[int, ...]) -> bytes:
    """A process reads each version of a file once, however many stages use it."""
    checksum = 0
    with path.open("rb") as file:
        for chunk in iter(lambda: file.read(_CHUNK_BYTES), b""):
            checksum = zlib.crc32(chunk, checksum)
    return b"%08x\n" % checksum
