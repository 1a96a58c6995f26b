"""A full Prefect server, with the scheduler and the UI that the temporary one lacks."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
from prefect.settings import get_current_settings

from mathtag.core import progress
from mathtag.core.environment import bypass_proxy
from mathtag.core.errors import InputError, MathtagError
from mathtag.flows import children, login

STARTUP_SECONDS = 180


@dataclass(frozen=True)
class OwnServer:
    url: str
    process: children.Child
    log: Path

    def check_alive(self) -> None:
        if (code := self.process.poll()) is not None:
            raise MathtagError(
                f"Prefect's server stopped with exit code {code}.\nSee {self.log}, then start `mathtag serve` again."
            )


def check_address(host: str, port: int) -> None:
    try:
        family, kind, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        with socket.socket(family, kind) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # as the server does
            probe.bind(address)
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Prefect's server cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}.\n"
            "Choose another --port or --host, or set PREFECT_API_URL to use a server that is running."
        ) from error


@contextmanager
def own_server(host: str, port: int, password: str, log: Path) -> Iterator[OwnServer]:
    settings = get_current_settings()
    environment = {
        # Prefect's default ignores --host and --port. A path alone also works through a tunnel.
        "PREFECT_SERVER_UI_API_URL": os.environ.get("PREFECT_SERVER_UI_API_URL", "/api"),
        # Otherwise the UI is unpacked into the installed package, and is missing where that is read-only.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": settings.server.ui.static_directory or str(settings.home / "ui"),
        **login.server_environment(password),
    }
    bypass_proxy(host)
    progress.note("Starting Prefect's server.")
    with log.open("wb") as output:
        arguments = ["prefect", "server", "start", "--host", host, "--port", str(port)]
        process = children.start_module(arguments, environment, output, orphaned="SIGTERM")
    server = OwnServer(_url(host, port), process, log)
    try:
        _wait_for(server)
        yield server
    finally:
        children.stop(process)


def _url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _wait_for(server: OwnServer) -> None:
    deadline = time.monotonic() + STARTUP_SECONDS
    with httpx.Client(trust_env=False) as client:
        while time.monotonic() < deadline:
            server.check_alive()
            try:
                client.get(f"{server.url}/api/health").raise_for_status()
                return
            except httpx.HTTPError:
                time.sleep(0.25)
    raise MathtagError(
        f"Prefect's server did not answer within {STARTUP_SECONDS} s.\n"
        f"See {server.log}. A new PREFECT_HOME folder gives it a fresh database."
    )
