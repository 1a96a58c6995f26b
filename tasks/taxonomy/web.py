"""Polite downloads: a pause between requests, a timeout, retries, and a copy that is only checked for change."""

import json
import time
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import httpx

from mathtag.core import limits
from mathtag.core.errors import MathtagError, first_line
from mathtag.core.files import atomic, digest
from mathtag.core.retries import Transient, with_retries
from mathtag.core.settings import TaxonomySettings
from mathtag.core.version import VERSION

USER_AGENT = f"mathtag/{VERSION}"
MOST_REDIRECTS = 8

_KEPT_HEADERS = ("etag", "last-modified", "location", "content-type")


class Unreachable(MathtagError):
    """A server does not answer, or keeps failing, and there is no earlier copy."""


class Reply(NamedTuple):
    url: str
    status: int
    headers: dict[str, str]
    content: bytes

    @property
    def redirect(self) -> str | None:
        if 300 <= self.status < 400 and "location" in self.headers:
            try:
                return str(httpx.URL(self.url).join(self.headers["location"]).copy_with(fragment=None))
            except httpx.InvalidURL:
                return None
        return None


class Web:
    def __init__(self, copies: Path, settings: TaxonomySettings) -> None:
        self.copies, self.settings = copies, settings
        self.pause_seconds = settings.pause_seconds
        self.outage: str | None = None
        """Set once a copy has stood in for a failed request. From then on, copies are used without asking."""
        self._last_request: float | None = None

    @cached_property
    def _client(self) -> httpx.Client:
        return httpx.Client(timeout=self.settings.timeout_seconds, headers={"user-agent": USER_AGENT})

    def close(self) -> None:
        if "_client" in vars(self):  # most runs make no request, and loading the certificates takes time
            self._client.close()

    def get(self, url: str) -> Reply:
        """One request. A redirect is the caller's to follow."""
        path = self.copies / digest(url)
        copy = _read_copy(path)
        if copy and (self.outage or time.time() - path.stat().st_mtime < self.settings.recheck_days * 86400):
            return copy
        try:
            reply = with_retries(lambda: self._request(url, copy))
        except Transient as error:
            if not copy:
                raise Unreachable(f"{url} could not be fetched: {error}.") from None
            self.outage = f"{url} could not be fetched: {error}."
            return copy
        with atomic(path) as temporary:
            temporary.write_bytes(json.dumps(reply[:3]).encode() + b"\n" + reply.content)
        return reply

    def download(self, url: str) -> Reply:
        """A file that the user named, wherever its server sends for it."""
        reply = self.get(url)
        for _ in range(MOST_REDIRECTS):
            if reply.redirect:
                reply = self.get(reply.redirect)
        if reply.status != 200:
            raise MathtagError(f"{url} could not be fetched: HTTP {reply.status}.")
        return reply

    def _request(self, url: str, copy: Reply | None) -> Reply:
        known = copy.headers if copy and copy.status == 200 else {}
        conditions = {"if-none-match": known.get("etag"), "if-modified-since": known.get("last-modified")}
        if self._last_request is not None:
            time.sleep(max(0, self._last_request + self.pause_seconds - time.monotonic()))
        try:
            with self._client.stream("GET", url, headers={k: v for k, v in conditions.items() if v}) as response:
                status = response.status_code
                if status >= 500 or status in (408, 429):
                    raise Transient(f"HTTP {status}", response.headers.get("retry-after"))
                if status == 304 and copy:
                    return copy
                headers = {name: response.headers[name] for name in _KEPT_HEADERS if name in response.headers}
                return Reply(url, status, headers, self._content(response) if status == 200 else b"")
        except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
            raise MathtagError(f"{url} could not be fetched: {first_line(error)}.") from None
        except httpx.HTTPError as error:
            raise Transient(first_line(error)) from None
        finally:
            self._last_request = time.monotonic()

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
    try:
        facts, _, content = path.read_bytes().partition(b"\n")
        url, status, headers = json.loads(facts)
    except (OSError, ValueError):
        return None
    return Reply(url, status, headers, content)
