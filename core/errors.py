"""The errors that the command line prints as a line or two, each with its exit code."""

import difflib
import time
from collections.abc import Iterable
from email.utils import mktime_tz, parsedate_tz

from mathtag.core.urls import hide_secrets


class MathtagError(Exception):
    """A failure whose message names the cause and the remedy."""

    exit_code = 1

    def __init__(self, message: str) -> None:
        super().__init__(hide_secrets(message))


class InputError(MathtagError):
    """Wrong usage, settings or input."""

    exit_code = 2


class AuditError(MathtagError):
    """An audit stopped the publish."""

    exit_code = 3


class BusyError(MathtagError):
    """Another run holds the project, or the archive."""


class FileInUse(MathtagError):
    """Another program keeps a file from being replaced."""


class UnusableText(ValueError):
    """A row cannot be labeled. The message is its reason in `rejects`."""


# The exit code of a run that published, though a source or a destination failed and kept its last good rows.
SOURCE_FAILED = 4


def reworded(error: MathtagError | UnusableText, message: str) -> MathtagError:
    """The same failure with a fuller message. Bad input stays bad input, and a temporary failure stays one."""
    if isinstance(error, Transient):
        return Transient(message)
    return InputError(message) if isinstance(error, InputError | UnusableText) else MathtagError(message)


def did_you_mean(written: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest of the choices, or all of them."""
    choices = list(choices)
    close = difflib.get_close_matches(written, choices, n=1)
    if close:
        return f'Did you mean "{close[0]}"?'
    return f"Choose from: {', '.join(choices)}."


def first_line(error: BaseException) -> str:
    """The first line of an error's message, without secrets."""
    return hide_secrets((str(error).strip() or type(error).__name__).splitlines()[0])


def cause_of(error: BaseException) -> str:
    """Any error on one line. Only mathtag's own messages make sense without the error's type."""
    if isinstance(error, MathtagError):
        return " ".join(str(error).split())
    return f"{type(error).__name__}: {first_line(error)}"


class Transient(MathtagError):
    """A timeout, a server's fault or a rate limit. `retry_after` is the reply's Retry-After header."""

    def __init__(self, cause: str, retry_after: str | None = None) -> None:
        super().__init__(cause)
        self.asked_wait = _seconds(retry_after or "")


def _seconds(retry_after: str) -> float:
    """The header is a number of seconds or a date. Anything else asks for no wait."""
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(0, mktime_tz(date) - time.time()) if date else 0
