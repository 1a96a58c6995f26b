"""Naming things by their content, and writing files so that nobody sees half of one."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tenacity
from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from mathtag.core import progress
from mathtag.core.checksums import checksum_path, is_intact
from mathtag.core.errors import BusyError, FileInUse

TEMPORARY_PREFIX = ".tmp-"
OPEN_FILE_SECONDS = 60


def digest(*parts: object) -> str:
    """A 128-bit name for a sequence of values. Item ids and stored keys depend on it: never change it."""
    joined = "\x1f".join(map(str, parts))
    return hashlib.blake2b(joined.encode("utf-8", "surrogatepass"), digest_size=16).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def model_digest(name: str) -> str:
    """A digest of a pretrained model: of its files if the name is a folder, and otherwise of the name."""
    patterns = ("*.safetensors", "*.json", "1_Pooling/*.json") if Path(name).is_absolute() else ()
    files = sorted(file for pattern in patterns for file in Path(name).glob(pattern))
    return digest(*map(file_digest, files)) if files else digest(name)


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """An unused path in the folder. Whatever is left there at the end is removed."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{TEMPORARY_PREFIX}{uuid.uuid4().hex}"
    try:
        yield path
    finally:
        remove(path)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
        checksum_path(path).unlink(missing_ok=True)


def sync_and_rename(temporary: Path, final: Path) -> None:
    """Rename a finished file or folder, once its content is on disk."""
    for path in temporary.rglob("*") if temporary.is_dir() else [temporary]:
        if path.is_file():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
    _replace(temporary, final)
    with suppress(OSError):  # not every system can sync a folder
        folder = os.open(final.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _replace(temporary: Path, final: Path) -> None:
    """Windows does not replace a file that another program has open, so wait a while for it to close."""

    def announce(state: tenacity.RetryCallState) -> None:
        if state.attempt_number == 2:
            progress.note(f"{final} is open in another program. Waiting {OPEN_FILE_SECONDS} s for it to close.")

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda error: isinstance(error, PermissionError) and final.is_file()),
        stop=tenacity.stop_after_delay(OPEN_FILE_SECONDS),
        wait=tenacity.wait_fixed(0.5),
        before_sleep=announce,
    )
    try:
        retrying(temporary.replace, final)
    except tenacity.RetryError as error:
        raise FileInUse(
            f"{final} cannot be replaced while another program has it open.\n"
            "Close the notebook, database tool or spreadsheet that uses it, and give the command again."
        ) from error


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary path for a file or folder, which becomes `path` if the block succeeds."""
    with scratch(path.parent) as temporary:
        yield temporary
        sync_and_rename(temporary, path)


def write_json(path: Path, value: Any) -> None:
    with atomic(path) as temporary:
        temporary.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def cache_folder() -> Path:
    """The folder for models that belong to no project."""
    return Path(os.environ.get("MATHTAG_CACHE_DIR") or user_cache_path("mathtag"))


@contextmanager
def locked(path: Path, if_busy: str | None = None) -> Iterator[None]:
    """Hold a lock file. If another process holds it, wait; or with `if_busy`, raise that message at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path).acquire(timeout=0 if if_busy else None)
    except Timeout:
        raise BusyError(str(if_busy)) from None
    with lock:
        yield


def made_once(folder: Path, make: Callable[[Path], None]) -> Path:
    """Have one process make a folder of the cache, unless it is there and intact. The others wait for it."""
    if not is_intact(folder):
        with locked(folder.with_name(f"{folder.name}.lock")):
            if not is_intact(folder):
                remove(folder)
                make(folder)
    return folder


def stored_line(path: Path, first_value: str) -> str:
    """The line in a file that is made on first use, and that only its owner can read."""
    if not (path.exists() and path.read_text().strip()):
        with atomic(path) as temporary:
            temporary.touch(0o600)
            temporary.write_text(f"{first_value}\n")
    return path.read_text().strip()
