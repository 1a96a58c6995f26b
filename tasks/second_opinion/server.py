"""An OpenAI-compatible server: what each of its failures means, and when to try again."""

import os
import re
import time
from threading import Event
from typing import Any

import openai

from mathtag.core.environment import LLM_KEY, bypass_proxy
from mathtag.core.errors import Transient
from mathtag.core.retries import LONGEST_WAIT_SECONDS, is_temporary, with_retries
from mathtag.core.settings import SecondOpinionSettings
from mathtag.tasks.second_opinion.protocol import Unavailable, UnusableReply

# The library would add others from OPENAI_* variables, which are meant for another server than this may be.
_HEADERS_SENT = ("host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent")
# What a request adds, and leaves out, from the most repeatable to the plainest. Some reasoning models refuse a
# temperature, a server with a small context the limit on the reply, and some servers structured output.
_FORMS: list[tuple[dict[str, Any], tuple[str, ...]]] = [
    ({"temperature": 0}, ()),
    ({}, ()),
    ({"temperature": 0}, ("max_completion_tokens",)),
    ({"temperature": 0}, ("response_format", "max_completion_tokens")),
    ({}, ("response_format", "max_completion_tokens")),
]
_QUOTED_CHARACTERS = 200


class _Refused(UnusableReply):
    """The server does not take this request, though it may take a plainer one."""


class _ServerFault(Transient):
    """It may be down to this one request."""


class Server:
    """Several threads may share one. Once `stopped` is set, no further request is sent."""

    def __init__(self, settings: SecondOpinionSettings) -> None:
        self.url = settings.url
        self.stopped = Event()
        self._key = os.environ.get(LLM_KEY, "").strip().strip("\"'")
        bypass_proxy("localhost", "127.0.0.1")  # what is meant for this machine stays on it
        http = openai.DefaultHttpxClient(follow_redirects=False, event_hooks={"request": [self._set_headers]})
        self._client = openai.OpenAI(
            base_url=self.url, api_key="unused", timeout=settings.timeout_seconds, max_retries=0, http_client=http
        )
        self._form = 0
        self._paused_until = 0.0

    def close(self) -> None:
        self._client.close()

    def _set_headers(self, request: Any) -> None:
        for name in set(request.headers) - set(_HEADERS_SENT):
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def reply_to(self, body: dict[str, Any]) -> str:
        """Raises `UnusableReply` or `Unavailable`. The first form that the server takes is kept for later requests."""
        if not re.fullmatch(r"[!-~]*", self._key):
            raise Unavailable(f"{LLM_KEY} has characters that no key has. Set it again.")
        for form in range(self._form, len(_FORMS)):
            added, left_out = _FORMS[form]
            try:
                reply = self._with_retries(
                    {name: value for name, value in (added | body).items() if name not in left_out}
                )
            except _Refused as error:
                refusal = error
            else:
                self._form = max(self._form, form)
                return reply
        raise refusal

    def _with_retries(self, body: dict[str, Any]) -> str:
        try:
            return with_retries(lambda: self._post(body))
        except Transient as error:
            if error.asked_wait > LONGEST_WAIT_SECONDS:
                raise Unavailable(f"{self.url} asks for a wait of {error.asked_wait:,.0f} seconds.") from None
            if isinstance(error, _ServerFault):
                raise UnusableReply(str(error)) from None
            raise Unavailable(str(error)) from None

    def _post(self, body: dict[str, Any]) -> str:
        while time.monotonic() < self._paused_until and not self.stopped.is_set():
            self.stopped.wait(self._paused_until - time.monotonic())
        if self.stopped.is_set():
            raise Unavailable("The asking has stopped.")
        try:
            return self._without_key(self._client.post("/chat/completions", body=body, cast_to=str))
        except openai.APITimeoutError:
            raise Transient(f"{self.url} did not reply in time. Raise second_opinion.timeout_seconds.") from None
        except openai.APIConnectionError:
            raise Transient(f"{self.url} could not be reached, or hung up. Check that its server runs.") from None
        except openai.APIStatusError as error:
            raise self._meaning_of(error) from None

    def _meaning_of(self, error: openai.APIStatusError) -> Exception:
        status = error.status_code
        if status in (401, 403):  # such a reply often quotes a part of the key
            cause = "refused the key in" if self._key else "needs a key in"
            return Unavailable(f"{self.url} {cause} {LLM_KEY} ({status}). Set it to one that may use this model.")
        if status == 402 or "insufficient_quota" in (error.code, error.type):
            return Unavailable(f"The quota at {self.url} is spent ({status}). Add credit, or wait for it to renew.")
        said = error.body.get("message", "") if isinstance(error.body, dict) else error.body or ""
        quoted = " ".join(self._without_key(str(said)).split())[:_QUOTED_CHARACTERS]
        answered = f"{status}: {quoted}" if quoted else str(status)
        if status < 400 or status in (404, 405):
            return Unavailable(f"{self.url} answered {answered}. Check second_opinion.url and second_opinion.model.")
        if status == 501 or not is_temporary(status):
            return _Refused(f"the server refused the request with {answered}")
        retry_after = error.response.headers.get("retry-after")
        fault = (
            Transient(f"{self.url} keeps limiting the rate ({status}). Lower second_opinion.concurrency.", retry_after)
            if status == 429
            else _ServerFault(f"the server failed with {answered}", retry_after)
        )
        # A wait that one request is asked for holds for them all.
        self._paused_until = max(self._paused_until, time.monotonic() + fault.asked_wait)
        return fault

    def _without_key(self, text: str) -> str:
        # Local servers take any key, such as "x", which may well be a part of an honest reply.
        return text.replace(self._key, "...") if len(self._key) >= 8 else text
