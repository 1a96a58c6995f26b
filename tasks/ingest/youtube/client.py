"""Calls to the API, with retries and a count of quota. The key travels in a header, and is in no message."""

import html
import json
import os
import re
from collections import Counter
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import httplib2
import httpx
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError

from mathtag.core.environment import YOUTUBE_KEY
from mathtag.core.errors import InputError, MathtagError, first_line
from mathtag.core.retries import Transient, with_retries
from mathtag.core.settings import YouTubeSettings
from mathtag.tasks.ingest.youtube import store
from mathtag.tasks.ingest.youtube.key import api_key

TIMEOUT_SECONDS = 30
PAGE_SIZE = 50

_DAILY_REASONS = {"quotaExceeded", "dailyLimitExceeded"}
_RATE_REASONS = {"rateLimitExceeded", "userRateLimitExceeded"}
_KEY_REASONS = re.compile(r"key|accessNotConfigured|SERVICE_DISABLED|ipRefererBlocked|CONSUMER_", re.IGNORECASE)


class OutOfQuota(Exception):
    """No more calls of this kind today."""


class Refused(MathtagError):
    """YouTube refused one request, as for a playlist that is gone. Others may work."""

    def __init__(self, message: str, reasons: set[str]) -> None:
        super().__init__(message)
        self.reasons = reasons


class _Transport:
    """What Google's client asks of httplib2, done by httpx, which follows the environment's proxy and certificates."""

    def __init__(self) -> None:
        self._client = httpx.Client(timeout=TIMEOUT_SECONDS, follow_redirects=False)  # or the key would go along

    def request(self, uri: str, method: str, body: str | None, headers: dict[str, str]) -> tuple[Any, bytes]:
        reply = self._client.request(method, uri, content=body, headers=headers)
        return httplib2.Response({**reply.headers, "status": reply.status_code}), reply.content

    def close(self) -> None:
        self._client.close()


class Client:
    def __init__(self, kept: store.Store, settings: YouTubeSettings) -> None:
        self._key, self.store = api_key(), kept
        self.limits = {"units": settings.daily_units, "searches": settings.daily_searches}
        self.calls = Counter[str]()
        self._exhausted = set[str]()
        endpoint = os.environ.get("MATHTAG_YOUTUBE_API_URL")
        options = {"api_endpoint": f"{endpoint.rstrip('/')}/"} if endpoint else None
        self._service = build("youtube", "v3", http=_Transport(), client_options=options, static_discovery=True)

    def close(self) -> None:
        self._service.close()

    def spent_today(self, bucket: str) -> int:
        return self.store.spent(_today(), bucket)

    def list(self, resource: str, **parameters: Any) -> dict[str, Any]:
        try:
            return with_retries(lambda: self._attempt(resource, parameters))
        except Transient as error:
            raise MathtagError(f"YouTube does not answer: {error}. Check the connection, and run again.") from None

    def _attempt(self, resource: str, parameters: dict[str, Any]) -> dict[str, Any]:
        bucket = "searches" if resource == "search" else "units"
        if bucket in self._exhausted or self.spent_today(bucket) >= self.limits[bucket]:
            raise OutOfQuota
        request = getattr(self._service, resource)().list(**parameters)
        request.headers["x-goog-api-key"] = self._key
        self.store.spend(_today(), bucket)  # YouTube charges for failed calls too
        self.calls[bucket] += 1
        # Errors are raised outside the handlers, so that none drags along one whose text has not been scrubbed.
        failure: Exception
        try:
            reply = request.execute()
            if isinstance(reply, dict):
                return reply
            failure = Transient("its reply is not JSON")
        except HttpError as error:
            failure = self._meaning(error)
        except (ValueError, httpx.HTTPError, httpx.InvalidURL) as error:
            failure = Transient(self._scrubbed(first_line(error)))
        if isinstance(failure, OutOfQuota):
            self._exhausted.add(bucket)
        raise failure

    def _meaning(self, error: HttpError) -> Exception:
        """`HttpError.reason` is prose. The reasons for programs are in the body."""
        status = error.resp.status
        try:
            body = json.loads(error.content)["error"]
            reasons = {str(part.get("reason")) for part in [*body.get("errors", []), *body.get("details", [])]}
            message = str(body.get("message", ""))
        except (ValueError, KeyError, TypeError, AttributeError):
            reasons, message = set(), ""
        message = " ".join(self._scrubbed(html.unescape(re.sub("<[^<>]*>", "", message))).split())[:300].rstrip(".")
        cause = f"{message} (HTTP {status})" if message else f"HTTP {status}"
        is_daily = re.search(rb"per.?day|daily", error.content, re.IGNORECASE)
        if reasons & _DAILY_REASONS or (is_daily and (status == 429 or reasons & _RATE_REASONS)):
            return OutOfQuota()
        if status >= 500 or status == 429 or reasons & _RATE_REASONS:
            return Transient(cause, error.resp.get("retry-after"))
        if status == 401 or "api key" in message.lower() or any(map(_KEY_REASONS.search, reasons)):
            return InputError(
                f"YouTube refused the key in {YOUTUBE_KEY}: {cause}.\n"
                "Check the key, its restrictions, and that its Google Cloud project has YouTube Data API v3 enabled."
            )
        return Refused(cause, reasons)

    def _scrubbed(self, text: str) -> str:
        return text.replace(self._key, "[key]")


def _today() -> str:
    """Quota starts anew at midnight, Pacific time."""
    return datetime.fromtimestamp(store.now(), ZoneInfo("America/Los_Angeles")).date().isoformat()
