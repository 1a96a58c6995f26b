"""Trying a request again when its failure may be temporary."""

from collections.abc import Callable
from typing import TypeVar

import tenacity

from mathtag.core.errors import MathtagError

ATTEMPTS = 4
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 60.0

T = TypeVar("T")


class Transient(MathtagError):
    """A timeout, a server's fault or a rate limit. `retry_after` is the reply's Retry-After header."""

    def __init__(self, cause: str, retry_after: str | None = None) -> None:
        super().__init__(cause)
        self.asked_wait = int(retry_after) if retry_after and retry_after.isdecimal() else 0


def may_pass(status: int) -> bool:
    """Whether an HTTP status is worth another try."""
    return status >= 500 or status in (408, 429)


def with_retries(request: Callable[[], T]) -> T:
    """Wait twice as long after each failure, or as long as the server asks. The last `Transient` is raised."""

    def wait(state: tenacity.RetryCallState) -> float:
        asked = getattr(state.outcome and state.outcome.exception(), "asked_wait", 0)
        return max(asked, FIRST_WAIT_SECONDS * 2 ** (state.attempt_number - 1))

    retry = tenacity.retry_if_exception(
        lambda error: isinstance(error, Transient) and error.asked_wait <= LONGEST_WAIT_SECONDS
    )
    return tenacity.Retrying(stop=tenacity.stop_after_attempt(ATTEMPTS), wait=wait, retry=retry, reraise=True)(request)
