"""Prefect's temporary server, started while this process still imports Prefect.

Unlike the one that Prefect starts, it ends with a killed run.
"""

import atexit
import os
import socket
import sys
import time
from subprocess import DEVNULL

from mathtag.flows import children, login

STARTUP_SECONDS = 180

_started: list[tuple[children.Child, int]] = []


def begin() -> None:
    if "prefect" in sys.modules or os.environ.get("PREFECT_API_URL"):
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = ["mathtag.flows.temporary_server", str(port)]
    environment = {"PREFECT_UI_ENABLED": "0", "PREFECT__SERVER_EPHEMERAL": "1", "PREFECT__SERVER_FINAL": "1"}
    environment["PREFECT_SERVER_REGISTER_BLOCKS_ON_START"] = "false"
    environment |= login.server_environment(login.password_of_this_process())
    _started.append((children.start_module(server, environment, DEVNULL, orphaned="SIGTERM"), port))
    atexit.register(end)  # before Prefect's own handlers, so that it runs after they have sent their last events


def _url(port: int) -> str:
    return f"http://127.0.0.1:{port}/api"


def address() -> str | None:
    """The API's, once it listens. None if there is no such server, or it has failed."""
    deadline = time.monotonic() + STARTUP_SECONDS
    for process, port in _started:
        while process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    return _url(port)
            time.sleep(0.05)
    end()
    return None


def end(unless_at: str | None = None) -> None:
    while _started and _url(_started[-1][1]) != unless_at:
        children.stop(_started.pop()[0])
