"""The Prefect API that flows report to: the user's, or a temporary server."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import httpx
from prefect.client.orchestration import get_client
from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, get_current_settings, temporary_settings

from mathtag.core import progress
from mathtag.core.errors import MathtagError, first_line
from mathtag.flows import head_start, login

_FOR_THIS_PROCESS = ExitStack()


def reach_prefect(log: Path) -> None:
    """Check the server that PREFECT_API_URL names, or start a temporary one, which stops at exit."""
    if url := get_current_settings().api.url:
        head_start.end(unless_at=url)  # a Prefect profile may name another
        with get_client(sync_client=True) as client:
            if error := client.api_healthcheck():
                raise MathtagError(
                    f"The Prefect server at {url} does not answer: {first_line(error)}\n"
                    "Start it, or unset PREFECT_API_URL to use a temporary one."
                )
            try:
                client.api_version()  # unlike the health check, this needs the login
            except httpx.HTTPStatusError as error:
                if error.response.status_code == httpx.codes.UNAUTHORIZED:
                    raise MathtagError(
                        f"The Prefect server at {url} asks for a password.\nPut it in PREFECT_API_AUTH_STRING."
                    ) from error
        return
    progress.note("Starting Prefect's temporary server.")
    _use_password()
    if url := head_start.address():
        _FOR_THIS_PROCESS.enter_context(temporary_settings({PREFECT_API_URL: url}))
        return
    try:
        # The server inherits this process's output, and prints tracebacks at shutdown even after a good run.
        with _output_to(log):
            get_client(sync_client=True)
    except Exception as error:  # Prefect raises ValueError, RuntimeError or its HTTP client's errors
        raise MathtagError(
            f"Prefect's temporary server did not start: {first_line(error)}\n"
            f"See {log}. A new PREFECT_HOME folder gives it a fresh database; PREFECT_API_URL names another server."
        ) from error


@cache
def _use_password() -> None:
    """From now on, in this process's clients and in a server that Prefect starts for them."""
    password = login.password_of_this_process()
    settings: dict[Any, str] = {PREFECT_API_AUTH_STRING: password, **login.server_environment(password)}
    _FOR_THIS_PROCESS.enter_context(temporary_settings(settings))


@contextmanager
def _output_to(log: Path) -> Iterator[None]:
    sys.stdout.flush()
    sys.stderr.flush()
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        with log.open("wb") as file:
            for descriptor in saved:
                os.dup2(file.fileno(), descriptor)
            yield
    finally:
        for descriptor, copy in saved.items():
            os.dup2(copy, descriptor)
            os.close(copy)
