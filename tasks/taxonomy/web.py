"""Polite downloads, with a pause between requests, a timeout and retries."""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import httpx

from mathtag.core import limits
from mathtag.core.errors import InputError, MathtagError, Transient, first_line
from mathtag.core.retries import is_temporary, with_retries
from mathtag.core.settings import TaxonomySettings
from mathtag.core.urls import public_name
from mathtag.core.version import VERSION

USER_AGENT = f"mathtag/{VERSION}"
MAX_REDIRECTS = 8


class OutOfBounds(InputError):
    """An address must not be followed."""


class Reply(NamedTuple):
    url: str
    """Where the redirects ended, without credentials or query."""
    status: int
    content_type: str
    content: bytes


class Web:
    """Requests to the site of `address`. Credentials in that address are sent to the whole site, and to no other."""

    def __init__(self, address: str, settings: TaxonomySettings) -> None:
        self.address = address
        self.pause_seconds = settings.pause_seconds
        self._timeout_seconds = settings.timeout_seconds
        self._client = httpx.Client(timeout=settings.timeout_seconds, headers={"user-agent": USER_AGENT})
        self._last_request = float("-inf")

    def close(self) -> None:
        self._client.close()

    def get(self, url: str, check: Callable[[str], None] = lambda url: None) -> Reply:
        """The reply after any redirects. `check` sees each address before it is requested, and may raise."""
        for _ in range(MAX_REDIRECTS):
            check(url)
            try:
                reply = with_retries(partial(self._request, url))
            except Transient as error:
                raise Transient(f"{public_name(url)} could not be fetched: {error}.") from None
            if isinstance(reply, Reply):
                return reply
            url = reply
        raise OutOfBounds(f"{url} redirects without end.")

    def _request(self, url: str) -> Reply | str:
        """The reply, or the address that it redirects to."""
        time.sleep(max(0, self._last_request + self.pause_seconds - time.monotonic()))
        try:
            with self._client.stream("GET", url, auth=self._credentials(url)) as response:
                status = response.status_code
                if is_temporary(status):
                    raise Transient(f"HTTP {status}", response.headers.get("retry-after"))
                if response.next_request:
                    return str(response.next_request.url.copy_with(fragment=None))
                content = self._content(response) if status == 200 else b""
                return Reply(public_name(url), status, response.headers.get("content-type", "text/html"), content)
        except (httpx.InvalidURL, httpx.UnsupportedProtocol):  # their text may quote a part of a password
            raise MathtagError(f"{public_name(url)} is no valid URL; percent-encode a password's signs.") from None
        except httpx.HTTPError as error:
            raise Transient(first_line(error)) from None
        finally:
            self._last_request = time.monotonic()

    def _credentials(self, url: str) -> tuple[str, str] | None:
        named = httpx.URL(self.address)
        asked = httpx.URL(url)
        is_same_site = asked.netloc == named.netloc and asked.scheme in (named.scheme, "https")
        return (named.username, named.password) if named.userinfo and is_same_site else None

    def _content(self, response: httpx.Response) -> bytes:
        deadline = time.monotonic() + 10 * self._timeout_seconds
        content = bytearray()
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > limits.DOWNLOAD_BYTES:
                raise MathtagError(f"{response.url} has more than {limits.DOWNLOAD_BYTES:,} bytes.")
            if time.monotonic() > deadline:
                raise Transient("the reply trickles in too slowly")
        return bytes(content)
