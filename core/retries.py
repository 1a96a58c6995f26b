"""Trying a request again when its failure may be temporary."""

from collections.abc import Callable
from typing import TypeVar

import tenacity

from mathtag.core.errors import Transient

ATTEMPTS = 4
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 60.0

# After those attempts, Prefect repeats the whole step. These waits outlast a server's restart.
STEP_WAIT_SECONDS = [10, 60]

T = TypeVar("T")


def is_temporary(status: int) -> bool:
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
