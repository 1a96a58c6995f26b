"""Calls to the API, with retries and a count of quota. The key travels in a header, and is in no message."""

import html
import json
import os
import re
from collections import Counter
from typing import Any

import httplib2
import httpx
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError

from mathtag.core.environment import YOUTUBE_KEY
from mathtag.core.errors import InputError, MathtagError, Transient, first_line
from mathtag.core.retries import with_retries
from mathtag.core.settings import YouTubeSettings
from mathtag.tasks.ingest.youtube.key import api_key
from mathtag.tasks.ingest.youtube.store import Store

_DAILY_REASONS = {"quotaExceeded", "dailyLimitExceeded"}
_RATE_REASONS = {"rateLimitExceeded", "userRateLimitExceeded"}
_KEY_REASONS = re.compile(r"key|accessNotConfigured|SERVICE_DISABLED|ipRefererBlocked|CONSUMER_", re.IGNORECASE)


class OutOfQuota(Exception):
    """No more calls of this kind may be made today."""


class Refused(MathtagError):
    """YouTube refused one request, as for a playlist that is gone. Others may work."""

    def __init__(self, message: str, reasons: set[str]) -> None:
        super().__init__(message)
        self.reasons = reasons


class Client:
    def __init__(self, store: Store, settings: YouTubeSettings) -> None:
        self.store = store
        self.limits = {"units": settings.daily_units, "searches": settings.daily_searches}
        self.calls = Counter[str]()
        self._exhausted = set[str]()
        self._key = api_key()
        # A redirect is not followed, since the key would go along.
        self._http = httpx.Client(headers={"x-goog-api-key": self._key}, timeout=30, follow_redirects=False)
        endpoint = os.environ.get("MATHTAG_YOUTUBE_API_URL")
        options = {"api_endpoint": f"{endpoint.rstrip('/')}/"} if endpoint else None
        self._service = build("youtube", "v3", http=self, client_options=options, static_discovery=True)

    def request(self, uri: str, method: str, body: str | None, headers: dict[str, str]) -> tuple[Any, bytes]:
        """Google's client calls this in place of httplib2, which ignores the environment's proxy and certificates."""
        reply = self._http.request(method, uri, content=body, headers=headers)
        return httplib2.Response({**reply.headers, "status": reply.status_code}), reply.content

    def close(self) -> None:
        self._http.close()

    def list(self, resource: str, **parameters: Any) -> dict[str, Any]:
        """One page of a resource, such as "search" or "playlistItems"."""
        try:
            return with_retries(lambda: self._attempt(resource, parameters))
        except Transient as error:
            raise MathtagError(f"YouTube does not answer: {error}. Check the connection, and run again.") from None

    def _attempt(self, resource: str, parameters: dict[str, Any]) -> dict[str, Any]:
        bucket = "searches" if resource == "search" else "units"
        if bucket in self._exhausted or self.store.spent_today(bucket) >= self.limits[bucket]:
            raise OutOfQuota
        request = getattr(self._service, resource)().list(**parameters)
        self.store.spend(bucket)  # YouTube charges for failed calls too
        self.calls[bucket] += 1
        # The failure is raised outside the handlers, so that it is not chained to an error that may quote the key.
        failure: Exception = Transient("its reply is not JSON")
        try:
            reply = request.execute()
            if isinstance(reply, dict):
                return reply
        except HttpError as error:
            failure = self._classify(error)
        except (ValueError, httpx.HTTPError, httpx.InvalidURL) as error:
            failure = Transient(first_line(error).replace(self._key, "[key]"))
        if isinstance(failure, OutOfQuota):
            self._exhausted.add(bucket)
        raise failure

    def _classify(self, error: HttpError) -> Exception:
        """`HttpError.reason` is prose. The reasons for programs are in the body."""
        status = error.resp.status
        try:
            body = json.loads(error.content)["error"]
            reasons = {str(part.get("reason")) for part in [*body.get("errors", []), *body.get("details", [])]}
            message = html.unescape(re.sub("<[^<>]*>", "", str(body.get("message", ""))))
        except (ValueError, KeyError, TypeError, AttributeError):
            reasons, message = set(), ""
        message = " ".join(message.replace(self._key, "[key]").split())[:300].rstrip(".")
        cause = f"{message} (HTTP {status})" if message else f"HTTP {status}"
        is_rate_limit = status == 429 or reasons & _RATE_REASONS
        if reasons & _DAILY_REASONS or (is_rate_limit and re.search(rb"per.?day|daily", error.content, re.IGNORECASE)):
            return OutOfQuota()
        if status >= 500 or is_rate_limit:
            return Transient(cause, error.resp.get("retry-after"))
        if status == 401 or "api key" in message.lower() or any(map(_KEY_REASONS.search, reasons)):
            return InputError(
                f"YouTube refused the key in {YOUTUBE_KEY}: {cause}.\n"
                "Check the key, its restrictions, and that its Google Cloud project has YouTube Data API v3 enabled."
            )
        return Refused(cause, reasons)
