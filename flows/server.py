"""The Prefect server that a command reports to: the user's, a temporary one, or the one that `serve` starts.

Whoever can reach a Prefect server can make it run commands, so those that mathtag starts ask for a password.
"""

import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
from prefect.client.orchestration import get_client
from prefect.settings import get_current_settings, temporary_settings

from mathtag.core import progress
from mathtag.core.environment import bypass_proxy, set_defaults
from mathtag.core.errors import InputError, MathtagError, first_line

STARTUP_SECONDS = 180
_FRESH_DATABASE = "A new PREFECT_HOME folder gives it a fresh database; PREFECT_API_URL names another server."
_UNTIL_EXIT = ExitStack()


def new_password() -> str:
    return f"mathtag:{secrets.token_urlsafe(24)}"


def reach_prefect(log_folder: Path) -> None:
    """Check the server that Prefect's settings name, or have Prefect start its temporary one, which stops at exit."""
    bypass_proxy("127.0.0.1", "localhost", "::1")
    url = get_current_settings().api.url
    if url:
        _check_server(url)
        return
    log = log_folder / "prefect-server.log"
    password = os.environ.get("PREFECT_SERVER_API_AUTH_STRING") or new_password()
    settings: dict[Any, Any] = _server_settings(password)
    settings |= {"server.ephemeral.enabled": True, "server.ephemeral.startup_timeout_seconds": STARTUP_SECONDS}
    settings |= {"server.register_blocks_on_start": False}
    try:
        # The server inherits this process's output, and prints tracebacks at shutdown even after a good run.
        with temporary_settings(settings), _output_to(log):
            url = str(get_client(sync_client=True).api_url).rstrip("/")
    except Exception as error:  # Prefect raises ValueError, RuntimeError or its HTTP client's errors
        problem = f"Prefect's temporary server did not start: {first_line(error)}"
        raise MathtagError(f"{problem}\nSee {log}. {_FRESH_DATABASE}") from error
    _UNTIL_EXIT.enter_context(temporary_settings({"api.url": url, "api.auth_string": password}))


def _check_server(url: str) -> None:
    try:
        with get_client(sync_client=True) as client:
            client.api_version()  # unlike the health check, this needs the password
    except httpx.HTTPError as error:
        if isinstance(error, httpx.HTTPStatusError) and error.response.status_code == httpx.codes.UNAUTHORIZED:
            problem = "asks for a password.\nPut it in PREFECT_API_AUTH_STRING."
        else:
            problem = f"does not answer: {first_line(error)}\nStart it, or unset PREFECT_API_URL to have one started."
        raise MathtagError(f"The Prefect server at {url} {problem}") from error


def _server_settings(password: str) -> dict[str, str]:
    """Settings by which a server asks for the password, and answers no other site's page."""
    set_defaults({"PYTHONSAFEPATH": "1"})  # files in the working folder must not shadow the server's packages
    api = get_current_settings().server.api
    origins = api.cors_allowed_origins if "cors_allowed_origins" in api.model_fields_set else ""
    return {"PREFECT_SERVER_API_AUTH_STRING": password, "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": origins}


@contextmanager
def _output_to(log: Path) -> Iterator[None]:
    with log.open("wb") as file, ExitStack() as stack:
        for descriptor in (1, 2):
            saved = os.dup(descriptor)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, descriptor)
            os.dup2(file.fileno(), descriptor)
        yield


@contextmanager
def full_server(host: str, port: int, password: str, log: Path) -> Iterator[None]:
    """Run `prefect server start`, which has the scheduler and the UI that the temporary server lacks, and use it."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, TypeError) as error:
        raise InputError(
            f"Prefect's server cannot listen on {host}, port {port}: {first_line(error)}.\n"
            "Choose another --port or --host, or set PREFECT_API_URL to use a server that is running."
        ) from error
    settings = get_current_settings()
    environment = _server_settings(password) | {
        # Prefect's default ignores --host and --port. A path alone also works through a tunnel.
        "PREFECT_SERVER_UI_API_URL": os.environ.get("PREFECT_SERVER_UI_API_URL", "/api"),
        # Otherwise the UI is unpacked into the installed package, and is missing where that is read-only.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": settings.server.ui.static_directory or str(settings.home / "ui"),
    }
    url = httpx.URL(scheme="http", host={"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port=port)
    bypass_proxy(url.host)
    progress.note("Starting Prefect's server.")
    command = [sys.executable, "-m", "prefect", "server", "start", "--host", host, "--port", str(port)]
    with (
        log.open("wb") as output,
        # In a session of its own, the server outlasts Ctrl-C, so that the schedule can still be paused.
        subprocess.Popen(
            command, env=os.environ | environment, stdout=output, stderr=output, start_new_session=True
        ) as server,
        temporary_settings({"api.url": f"{url}/api", "ui_url": str(url), "api.auth_string": password}),
    ):
        try:
            deadline = time.monotonic() + STARTUP_SECONDS
            while get_client(sync_client=True).api_healthcheck():  # which returns its error
                if server.poll() is not None or time.monotonic() > deadline:
                    raise MathtagError(f"Prefect's server did not start.\nSee {log}. {_FRESH_DATABASE}")
                time.sleep(0.5)
            yield
        finally:
            server.terminate()
            with suppress(subprocess.TimeoutExpired):
                server.wait(20)
            server.kill()
