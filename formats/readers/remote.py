"""Listing and opening what a URL names, with fsspec. Imported only when there is one, since it is slow to import."""

import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import quote, unquote

import aiohttp
import fsspec
from fsspec.utils import glob_translate

from mathtag.core.errors import InputError, MathtagError, first_line
from mathtag.core.retries import Transient, may_pass, with_retries
from mathtag.core.urls import hide_secrets, is_web, public_name, query_of

CHUNK_BYTES = 2**20
SILENT_SECONDS = 60
# Web pages can link in a circle.
MOST_LEVELS = 20

_DRIVERS = {"s3": "s3fs", "s3a": "s3fs", "gs": "gcsfs", "gcs": "gcsfs", "az": "adlfs", "abfs": "adlfs"}


def listing(url: str) -> tuple[str, list[str]] | None:
    """For a folder or a pattern, the folder that is written out and the names below it. None for a file."""
    if query_of(url):
        return None
    with _explained(url):
        system, path = _located(url)
        if wild := re.search(r"[^/]*\*.*" if is_web(url) else r"[^/]*[*?\[].*", public_name(url)):
            if is_web(url) or not system.isfile(path):
                folder = url.removesuffix(wild[0])
                return folder, _matching(folder, wild[0])
        elif url.endswith("/") or (not is_web(url) and system.isdir(path)):
            folder = url if url.endswith("/") else f"{url}/"
            return folder, _matching(folder, "**")
    return None


def names_beside(url: str) -> tuple[str, list[str]]:
    """A file's folder and the files in it, or none where it may not be listed."""
    folder = url.removesuffix(query_of(url)).rpartition("/")[0] + "/"

    def names() -> list[str]:
        with suppress(InputError), _explained(folder):
            return _matching(folder, "*")
        return []

    return folder, with_retries(names)


def joined(folder: str, name: str) -> str:
    return folder + (quote(name) if is_web(folder) else name)


def chunks(url: str) -> Generator[bytes, None, None]:
    """The file from its start, in one request. An error, never an early end, if less comes than there is."""
    with _explained(url), _opened(url) as (stream, size):
        received = 0
        while chunk := stream.read(CHUNK_BYTES):
            received += len(chunk)
            yield chunk
        if size is not None and received != size:
            raise EOFError(f"it ended after {received:,} of {size:,} bytes")


def modified(url: str) -> float:
    with _explained(url), suppress(NotImplementedError, KeyError):
        system, path = _located(url)
        if not is_web(url):
            moment: datetime = system.modified(path)
            return moment.timestamp()
        with _opened(url) as (stream, _):
            return parsedate_to_datetime(stream.r.headers["Last-Modified"]).timestamp()
    raise InputError(f"{public_name(url)} has no modification time.\nPut a date such as 2026-01-31 in each name.")


def _located(url: str) -> tuple[Any, str]:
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
    if not is_web(url):
        system, path = fsspec.url_to_fs(f"{protocol}://{rest}")
        system.invalidate_cache()
        return system, path
    client = {
        # aiohttp's own limit is 5 minutes for the whole download.
        "timeout": aiohttp.ClientTimeout(sock_connect=SILENT_SECONDS, sock_read=SILENT_SECONDS),
        # gzip is unpacked by the readers, within their limits.
        "auto_decompress": False,
        "headers": {"Accept-Encoding": "identity"},
        "trust_env": True,
        # A redirect may lead to a signed URL too.
        "requote_redirect_url": False,
    }
    # A signed URL must be sent as it is spelled.
    spelled = quote(f"{protocol}://{rest}", safe="%/:?#[]@!$&'()*+,;=")
    return fsspec.filesystem("http", encoded=True, simple_links=False, client_kwargs=client), spelled


@contextmanager
def _opened(url: str) -> Iterator[tuple[Any, int | None]]:
    """The stream, and its size unless aiohttp sees to it."""
    system, path = _located(url)
    if not is_web(url):
        size = system.size(path)
        with system.open(path, "rb") as stream:
            yield stream, size
        return
    # Without blocks it needs no range requests. With a size it sends no HEAD, which takes any failure for a 404.
    with system.open(path, "rb", block_size=0, size=-1) as stream:
        size = None
        if stream.r.content_length is None and "chunked" not in stream.r.headers.get("Transfer-Encoding", "").lower():
            with suppress(FileNotFoundError):
                size = system.size(path)
            if size is None:  # a cut shows only against a second download
                with system.open(path, "rb", block_size=0, size=-1) as again:
                    size = sum(map(len, iter(lambda: again.read(CHUNK_BYTES), b"")))
        yield stream, size


def _matching(folder: str, pattern: str) -> list[str]:
    """Unlike fsspec's `glob`, this does not pass over a folder that cannot be listed."""
    pattern = unquote(pattern) if is_web(folder) else pattern
    wanted, steps = re.compile(glob_translate(pattern)), pattern.split("/")

    def may_hold_matches(name: str, level: int) -> bool:
        if "**" in steps[: level + 1]:
            return level < MOST_LEVELS
        return level + 1 < len(steps) and fnmatchcase(name, steps[level])

    def below(inner: str, level: int) -> Iterator[str]:
        for name, is_folder in _entries(joined(folder, inner)):
            if name.startswith("."):
                continue
            if not is_folder:
                yield inner + name
            elif may_hold_matches(name, level):
                yield from below(f"{inner}{name}/", level + 1)

    return sorted(filter(wanted.match, below("", 0)), key=lambda name: name.split("/"))


def _entries(folder: str) -> set[tuple[str, bool]]:
    system, path = _located(folder)
    entries, start = set(), path.strip("/")
    for entry in system.ls(path, detail=True):
        name = entry["name"].strip("/").removeprefix(start).removeprefix("/").removeprefix("./")
        if name and "/" not in name and not (is_web(folder) and re.search(r"[?#]|^mailto:", name)):
            entries.add((unquote(name) if is_web(folder) else name, entry["type"] == "directory"))
    return entries


@contextmanager
def _explained(url: str) -> Iterator[None]:
    """The library's error is not chained, since it may hold the URL's secrets."""
    place = public_name(url)
    try:
        yield
    except MathtagError:
        raise
    except FileNotFoundError:
        raise InputError(f"{place} is not found.\nPut the file there, or mend the URL.") from None
    except aiohttp.InvalidURL:
        raise InputError(f"{place} is no valid URL.\nMend it, and percent-encode a password's signs.") from None
    except Exception as error:  # each driver has errors of its own
        status = error.status if isinstance(error, aiohttp.ClientResponseError) else 0
        cause = f"the server answers {status}" if status else hide_secrets(first_line(error), url).rstrip(".")
        if isinstance(error, aiohttp.ClientPayloadError):
            cause = "the download was cut off"
        if isinstance(error, PermissionError) or (status >= 400 and not may_pass(status)):
            raise InputError(f"{place} may not be read: {cause}.\nCheck the URL and its credentials.") from None
        headers = error.headers if isinstance(error, aiohttp.ClientResponseError) else None
        raise Transient(
            f"{place} cannot be read: {cause}.\nCheck the URL, the credentials and the connection, and try again.",
            headers.get("Retry-After") if headers else None,
        ) from None
