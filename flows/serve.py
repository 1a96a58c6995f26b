"""Running the nightly flow on a schedule, against the user's Prefect server or one of its own."""

import hashlib
import re
import secrets
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from uuid import UUID

import httpx
from filelock import FileLock, Timeout
from prefect.client.orchestration import get_client
from prefect.deployments.runner import DeploymentApplyError, EntrypointType, RunnerDeployment
from prefect.schedules import Cron
from prefect.settings import get_current_settings, temporary_settings

from mathtag.core import progress
from mathtag.core.errors import MathtagError, first_line
from mathtag.core.files import atomic
from mathtag.core.project import Project
from mathtag.core.urls import public_name
from mathtag.core.version import VERSION
from mathtag.flows.login import PASSWORD_FILE, stored_password
from mathtag.flows.own_server import check_address, own_server
from mathtag.flows.runner import Runner
from mathtag.flows.schedule import Schedule
from mathtag.tasks.ingest.refresh import check_has_sources
from mathtag.warehouse.lake import Lake

TIMES_SHOWN = 3


def serve(
    project: Project, schedule: Schedule, host: str, port: int, announce: Callable[[dict[str, Any]], None], debug: bool
) -> None:
    """Serve until a signal says to stop. `announce` is called once the schedule is in place."""
    lake, settings = Lake(project), get_current_settings()
    check_has_sources(project, lake.manifest())
    with _until_stopped(), _only_one(lake), ExitStack() as stack:
        environment = {} if debug else {"PYTHONWARNINGS": "ignore"}
        password_file = None
        if settings.api.url:
            server, api, ui = None, settings.api.url, settings.ui_url
        else:
            check_address(host, port)
            if configured := settings.server.api.auth_string:
                password = configured.get_secret_value()
            else:
                password_file = settings.home / PASSWORD_FILE
                password = stored_password(password_file)
            server = stack.enter_context(own_server(host, port, password, lake.path("serve-prefect.log")))
            stack.enter_context(temporary_settings({"api.auth_string": password}))
            environment["PREFECT_API_AUTH_STRING"] = password
            api, ui = f"{server.url}/api", server.url
        stack.enter_context(temporary_settings({"api.url": api}))
        client = stack.enter_context(get_client(sync_client=True))
        if error := client.api_healthcheck():
            raise MathtagError(
                f"The Prefect server at {api} does not answer: {first_line(error)}\n"
                "Start it, or unset PREFECT_API_URL to let `mathtag serve` start its own."
            )
        deployment, name = _deploy(project, schedule)
        # Without a server, the client's usual five retries would hold up a stop for a minute.
        stack.enter_context(temporary_settings({"client.max_retries": 3}))
        runner = Runner(client, deployment, schedule.zone, environment | {"PREFECT_API_URL": api})
        stack.callback(runner.close)
        runner.close_abandoned()
        announce(
            {
                "project": str(project.root),
                "deployment": name,
                "ui_url": ui and public_name(ui),
                "api_url": public_name(api),
                "password_file": password_file,
                "own_server": server is not None,
                "cron": schedule.cron,
                "timezone": schedule.zone.key,
                "next_runs": schedule.next_times(TIMES_SHOWN),
            }
        )
        while True:
            if server:
                server.check_alive()
            runner.poll()
            runner.wait(settings.runner.poll_frequency)


def deployment_name(project: Project) -> str:
    """The path tells a project from its copy, and a stored token from one at the same path in another container."""
    token = Lake(project).path("serve.id")
    if not token.exists():
        with atomic(token) as temporary:
            temporary.write_text(secrets.token_hex(8))
    digest = hashlib.sha256(token.read_bytes() + bytes(project.root)).hexdigest()
    return "-".join([*re.findall(r"\w+", project.root.name), digest[:8]])


def _deploy(project: Project, schedule: Schedule) -> tuple[UUID, str]:
    from mathtag.flows.pipeline import nightly

    deployment = RunnerDeployment.from_flow(
        nightly,
        name=deployment_name(project),
        schedule=Cron(schedule.cron, timezone=schedule.zone.key),
        paused=False,
        parameters={"project_dir": str(project.root)},
        version=VERSION,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    try:
        identity = deployment.apply()
    except (DeploymentApplyError, httpx.HTTPError) as error:
        raise MathtagError(
            f"The Prefect server refused the deployment: {first_line(error)}\n"
            "Check PREFECT_API_URL, which ends in /api, and PREFECT_API_AUTH_STRING or PREFECT_API_KEY."
        ) from error
    assert isinstance(identity, UUID)
    return identity, deployment.full_name


@contextmanager
def _only_one(lake: Lake) -> Iterator[None]:
    lake.root.mkdir(exist_ok=True)
    try:
        lock = FileLock(lake.path("serve.lock")).acquire(timeout=0)
    except Timeout:
        raise MathtagError(f"Another `mathtag serve` is serving {lake.project.root}. Stop it first.") from None
    with lock:
        yield


@contextmanager
def _until_stopped() -> Iterator[None]:
    """The first signal leaves the block. Later ones must not cut its cleaning up short."""
    stopping = False

    def stop(*_: object) -> None:
        nonlocal stopping
        if not stopping:
            stopping = True
            raise KeyboardInterrupt

    numbers = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    # One that is ignored, as under nohup, stays so.
    before = {number: signal.signal(number, stop) for number in numbers if signal.getsignal(number) != signal.SIG_IGN}
    try:
        with suppress(KeyboardInterrupt):
            yield
        progress.note("Stopped.")
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
