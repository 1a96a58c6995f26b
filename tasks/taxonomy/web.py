"""Polite downloads: a pause between requests, a timeout, retries, and a copy that is only checked for change."""

import json
import time
import zlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import httpx

from mathtag.core import limits
from mathtag.core.errors import InputError, MathtagError, first_line
from mathtag.core.files import atomic, digest
from mathtag.core.retries import Transient, may_pass, with_retries
from mathtag.core.settings import TaxonomySettings
from mathtag.core.urls import public_name
from mathtag.core.version import VERSION

USER_AGENT = f"mathtag/{VERSION}"
MOST_REDIRECTS = 8
_KEPT_HEADERS = ("etag", "last-modified", "content-type")


class Unreachable(MathtagError):
    """A server does not answer, or keeps failing, and there is no earlier copy."""


class OutOfBounds(InputError):
    """An address that is not to be followed."""


class Reply(NamedTuple):
    url: str
    """Where the redirects ended, without credentials or query."""
    status: int
    headers: dict[str, str]
    content: bytes


class Web:
    """What it fetches replaces the stored copies only at `keep`, once the caller has found it good."""

    def __init__(self, copies: Path, settings: TaxonomySettings, address: str, offline: bool = False) -> None:
        """The credentials in `address` serve its whole site. `offline`: only the stored copies answer."""
        self.copies, self.settings, self.address, self.offline = copies, settings, address, offline
        self.pause_seconds = settings.pause_seconds
        self.outage: str | None = None
        """Set once a copy has stood in for a failed request. From then on, copies are used without asking."""
        self.has_changed = False
        """Whether any reply differs from its stored copy."""
        self._fetched: dict[Path, Reply] = {}
        self._last_request: float | None = None

    @cached_property
    def _client(self) -> httpx.Client:
        return httpx.Client(timeout=self.settings.timeout_seconds, headers={"user-agent": USER_AGENT})

    def close(self) -> None:
        if "_client" in vars(self):  # most runs make no request, and loading the certificates takes time
            self._client.close()

    def get(self, url: str, check: Callable[[str], None] = lambda url: None) -> Reply:
        """The reply after any redirects. `check` sees each address before it is asked, and may raise."""
        path = self.copies / digest(url)
        copy = _read_copy(path)
        is_recent = copy and time.time() - path.stat().st_mtime < self.settings.recheck_days * 86400
        if copy and (self.offline or self.outage or is_recent):
            return copy
        if self.offline:
            return Reply(public_name(url), 404, {}, b"")
        try:
            reply = with_retries(lambda: self._follow(url, copy, check))
        except Transient as error:
            if not copy:
                raise Unreachable(f"{public_name(url)} could not be fetched: {error}.") from None
            self.outage = f"{public_name(url)} could not be fetched: {error}."
            return copy
        self.has_changed |= copy is not None and (reply.status, reply.content) != (copy.status, copy.content)
        self._fetched[path] = reply
        return reply

    def download(self, url: str) -> bytes:
        if (reply := self.get(url)).status != 200:
            raise MathtagError(f"{public_name(url)} could not be fetched: HTTP {reply.status}.")
        return reply.content

    def keep(self) -> None:
        for path, reply in self._fetched.items():
            with atomic(path) as temporary:
                facts = [reply.url, reply.status, reply.headers, zlib.crc32(reply.content)]
                temporary.write_bytes(json.dumps(facts).encode() + b"\n" + reply.content)

    def _follow(self, url: str, copy: Reply | None, check: Callable[[str], None]) -> Reply:
        for _ in range(MOST_REDIRECTS):
            check(url)
            reply = self._request(url, copy)
            if isinstance(reply, Reply):
                return reply
            url = reply
        raise OutOfBounds(f"{url} redirects without end.")

    def _request(self, url: str, copy: Reply | None) -> Reply | str:
        """The reply, or the address that it redirects to."""
        known = copy.headers if copy and copy.status == 200 and copy.url == public_name(url) else {}
        conditions = {"if-none-match": known.get("etag"), "if-modified-since": known.get("last-modified")}
        headers = {name: value for name, value in conditions.items() if value}
        if self._last_request is not None:
            time.sleep(max(0, self._last_request + self.pause_seconds - time.monotonic()))
        try:
            with self._client.stream("GET", url, headers=headers, auth=self._credentials(url)) as response:
                status = response.status_code
                if may_pass(status):
                    raise Transient(f"HTTP {status}", response.headers.get("retry-after"))
                if status == 304 and copy:
                    return copy
                if response.next_request:
                    return str(response.next_request.url.copy_with(fragment=None))
                kept = {name: response.headers[name] for name in _KEPT_HEADERS if name in response.headers}
                return Reply(public_name(url), status, kept, self._content(response) if status == 200 else b"")
        except (httpx.InvalidURL, httpx.UnsupportedProtocol):  # their text may quote a part of a password
            raise MathtagError(f"{public_name(url)} is no valid URL; percent-encode a password's signs.") from None
        except httpx.HTTPError as error:
            raise Transient(first_line(error)) from None
        finally:
            self._last_request = time.monotonic()

    def _credentials(self, url: str) -> tuple[str, str] | None:
        named, asked = httpx.URL(self.address), httpx.URL(url)
        is_same_site = asked.netloc == named.netloc and asked.scheme in (named.scheme, "https")
        return (named.username, named.password) if named.userinfo and is_same_site else None

    def _content(self, response: httpx.Response) -> bytes:
        content, deadline = bytearray(), time.monotonic() + 10 * self.settings.timeout_seconds
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > limits.DOWNLOAD_BYTES:
                raise MathtagError(f"{response.url} has more than {limits.DOWNLOAD_BYTES:,} bytes.")
            if time.monotonic() > deadline:
                raise Transient("the reply trickles in too slowly")
        return bytes(content)


def _read_copy(path: Path) -> Reply | None:
    """None for one that is missing or damaged, which is then fetched again."""
    try:
        facts, _, content = path.read_bytes().partition(b"\n")
        url, status, headers, checksum = json.loads(facts)
    except (OSError, ValueError):
        return None
    return Reply(url, status, headers, content) if checksum == zlib.crc32(content) else None
