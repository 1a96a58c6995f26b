"""Files at URLs, listed and downloaded with fsspec."""

import errno
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any, TypeVar
from urllib.parse import quote, unquote

import aiohttp
import fsspec
from fsspec.utils import glob_translate

from mathtag.core.errors import InputError, MathtagError, Transient, first_line
from mathtag.core.retries import is_temporary, with_retries
from mathtag.core.urls import hide_secrets, is_web, public_name, query_of
from mathtag.formats.readers.stream import InputFile

T = TypeVar("T")

# Index pages can link in a circle.
MAX_DEPTH = 20
_DRIVERS = {"s3": "s3fs", "s3a": "s3fs", "gs": "gcsfs", "gcs": "gcsfs", "az": "adlfs", "abfs": "adlfs"}
_HTTP_OPTIONS = {
    # aiohttp's own limit is 5 minutes for the whole download.
    "timeout": aiohttp.ClientTimeout(sock_connect=60, sock_read=60),
    # The readers unpack gzip themselves, within their size limits.
    "auto_decompress": False,
    "headers": {"Accept-Encoding": "identity"},
    "trust_env": True,
    # A redirect may lead to a signed URL.
    "requote_redirect_url": False,
}
# Streaming needs no range requests. Without a size fsspec would send a HEAD, and take any failure of it for a 404.
_HTTP_STREAM = {"block_size": 0, "size": -1}


@dataclass(frozen=True)
class RemoteFile(InputFile):
    """A file at a URL, read from a temporary copy because readers seek and reopen. `path` is only its name."""

    url: str = field(default="", repr=False)

    def stored(self) -> IO[bytes]:
        return self._copy.open("rb")

    def check_unchanged(self) -> None:
        """The copy never changes."""

    def is_at(self, path: Path) -> bool:
        return False

    def modified(self) -> float:
        moment = _request(self.url, _modification_time)
        if moment is None:
            raise InputError(f"{self.place} has no modification time.\nPut a date such as 2026-01-31 in each name.")
        return moment

    @cached_property
    def beside(self) -> list[InputFile]:
        """The files in its folder, or none if that may not be listed."""
        folder = self.url.removesuffix(query_of(self.url)).rpartition("/")[0] + "/"
        with suppress(InputError):
            return [remote_file(url, self.encoding, None) for url in _glob(folder, "*").values()]
        return []

    @cached_property
    def _copy(self) -> Path:
        descriptor, name = tempfile.mkstemp(prefix="mathtag-")
        os.close(descriptor)
        copy = Path(name)
        weakref.finalize(self, copy.unlink, missing_ok=True)
        _request(self.url, partial(_download, copy))
        return copy


def remote_file(url: str, encoding: str | None, sheet: str | None) -> InputFile:
    place = unquote(public_name(url)) if is_web(url) else public_name(url)
    return RemoteFile(Path(place.rpartition("/")[2]), place, encoding, sheet, url)


def list_folder(url: str) -> dict[str, str] | None:
    """The URLs of all files under a folder, by their relative names. None if the URL is not a folder's."""
    if query_of(url):
        return None
    is_folder = url.endswith("/") or (not is_web(url) and _request(url, lambda system, path: system.isdir(path)))
    return _glob(url.removesuffix("/") + "/", "**") if is_folder else None


def list_matches(url: str) -> dict[str, str] | None:
    """The URLs that match a pattern, by their names from its first wildcard on. None if the URL is not a pattern."""
    pattern = re.search(r"[^/]*\*.*" if is_web(url) else r"[^/]*[*?\[].*", public_name(url))
    if not pattern or query_of(url) or (not is_web(url) and _request(url, lambda system, path: system.isfile(path))):
        return None
    return _glob(url.removesuffix(pattern[0]), unquote(pattern[0]) if is_web(url) else pattern[0])


def _glob(folder: str, pattern: str) -> dict[str, str]:
    """Unlike fsspec's `glob`, this fails on a folder that cannot be listed, instead of taking it as empty."""
    steps = pattern.split("/")

    def url_of(name: str) -> str:
        return folder + (quote(name) if is_web(folder) else name)

    def walk(prefix: str, depth: int) -> Iterator[str]:
        is_recursive = "**" in steps[: depth + 1] and depth < MAX_DEPTH
        for name, is_folder in sorted(_request(url_of(prefix), _entries)):
            if not is_folder:
                yield prefix + name
            elif is_recursive or (depth + 1 < len(steps) and fnmatchcase(name, steps[depth])):
                yield from walk(f"{prefix}{name}/", depth + 1)

    return {name: url_of(name) for name in walk("", 0) if re.match(glob_translate(pattern), name)}


def _entries(system: Any, path: str) -> set[tuple[str, bool]]:
    """A folder's entries as (name, is a folder), without hidden ones and without an index page's other links."""
    entries = set()
    for entry in system.ls(path, detail=True):
        name = entry["name"].strip("/").removeprefix(path.strip("/")).removeprefix("/").removeprefix("./")
        if is_web(path):
            name = "" if re.search(r"[?#]|^mailto:", name) else unquote(name)
        if re.fullmatch(r"[^./][^/]*", name):
            entries.add((name, entry["type"] == "directory"))
    return entries


def _download(copy: Path, system: Any, path: str) -> None:
    """Copy the whole file, and raise if the download was cut off."""
    options = _HTTP_STREAM if is_web(path) else {}
    with system.open(path, "rb", **options) as stream, copy.open("wb") as file:
        shutil.copyfileobj(stream, file)
        received = file.tell()
    if is_web(path) and (stream.r.content_length is not None or "Transfer-Encoding" in stream.r.headers):
        return  # aiohttp has checked that it is whole
    size = None
    with suppress(FileNotFoundError):  # which is how fsspec reports any failure to get a size
        size = system.size(path)
    if size is None:  # then only a second download can show a cut
        with system.open(path, "rb", **options) as again:
            size = sum(map(len, iter(partial(again.read, 2**20), b"")))
    if received != size:
        raise EOFError(f"it ended after {received:,} of {size:,} bytes")


def _modification_time(system: Any, path: str) -> float | None:
    with suppress(NotImplementedError, KeyError):
        if not is_web(path):
            return system.modified(path).timestamp()
        with system.open(path, "rb", **_HTTP_STREAM) as stream:
            return parsedate_to_datetime(stream.r.headers["Last-Modified"]).timestamp()
    return None


def _request(url: str, action: Callable[[Any, str], T]) -> T:
    """Call `action` with the URL's file system and path, with retries, and explain its failure."""

    def attempt() -> T:
        try:
            return action(*_locate(url))
        except MathtagError:
            raise
        except Exception as error:  # each driver has errors of its own
            raise _explained(error, url) from None  # the original may hold the URL's secrets

    return with_retries(attempt)


def _locate(url: str) -> tuple[Any, str]:
    protocol, _, rest = url.partition("://")
    protocol = protocol.lower()
    try:
        fsspec.get_filesystem_class(protocol)
    except ValueError:
        raise InputError(
            f'{public_name(url)}: there is no protocol "{protocol}".\nUse s3://, gs://, https:// or another of fsspec.'
        ) from None
    except ImportError as error:
        remedy = f"Install it: pip install {_DRIVERS[protocol]}" if protocol in _DRIVERS else first_line(error)
        raise InputError(f"{public_name(url)}: the package that reads {protocol}:// is missing.\n{remedy}") from None
    if is_web(url):
        # A signed URL must be sent as it is spelled, so only what no URL may contain is encoded.
        system = fsspec.filesystem("http", encoded=True, simple_links=False, client_kwargs=_HTTP_OPTIONS)
        return system, quote(f"{protocol}://{rest}", safe="%/:?#[]@!$&'()*+,;=")
    system, path = fsspec.url_to_fs(f"{protocol}://{rest}")
    system.invalidate_cache()
    return system, path


def _explained(error: Exception, url: str) -> MathtagError:
    place = public_name(url)
    if isinstance(error, FileNotFoundError):
        return InputError(f"{place} is not found.\nPut the file there, or mend the URL.")
    if isinstance(error, aiohttp.InvalidURL):
        return InputError(f"{place} is no valid URL.\nMend it, and percent-encode a password's signs.")
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return MathtagError(
            f"{place} cannot be copied to {tempfile.gettempdir()}: {error.strerror}.\n"
            "Make room there, or name another folder in TMPDIR."
        )
    cause = hide_secrets(first_line(error), url).rstrip(".")
    is_refused = isinstance(error, PermissionError)
    retry_after = None
    if isinstance(error, aiohttp.ClientPayloadError):
        cause = "the download was cut off"
    elif isinstance(error, aiohttp.ClientResponseError) and error.status:
        cause = f"the server answers {error.status}"
        is_refused = error.status >= 400 and not is_temporary(error.status)
        retry_after = error.headers.get("Retry-After") if error.headers else None
    if is_refused:
        return InputError(f"{place} may not be read: {cause}.\nCheck the URL and its credentials.")
    remedy = "Check the URL, the credentials and the connection, and try again."
    return Transient(f"{place} cannot be read: {cause}.\n{remedy}", retry_after)
