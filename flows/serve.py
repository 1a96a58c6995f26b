"""Running the nightly flow on a schedule, with Prefect's runner."""

import asyncio
import hashlib
import logging
import re
import secrets
import signal
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from prefect import State
from prefect.client.schemas.objects import FlowRun
from prefect.deployments.runner import EntrypointType
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.server.schemas.schedules import CronSchedule
from prefect.settings import get_current_settings

from mathtag.core import progress
from mathtag.core.errors import InputError, MathtagError, first_line
from mathtag.core.files import locked, stored_line
from mathtag.core.project import Project
from mathtag.core.urls import public_name
from mathtag.core.version import VERSION
from mathtag.flows.pipeline import nightly
from mathtag.flows.server import full_server, new_password, reach_prefect
from mathtag.tasks.ingest.refresh import check_has_sources
from mathtag.warehouse.lake import Lake


def serve_nightly(
    project: Project, cron: str, zone: str, host: str, port: int, announce: Callable[[dict[str, Any]], None]
) -> None:
    """Serve until a signal says to stop. `announce` is called once the schedule is in place."""
    _next_times(cron, zone)  # refuses a bad expression before a server starts
    lake = Lake(project)
    check_has_sources(project, lake.manifest())
    settings = get_current_settings()
    log = lake.path("serve-prefect.log")
    password_file = None
    busy = f"Another `mathtag serve` is serving {project.root}. Stop it first."
    with locked(lake.path("serve.lock"), if_busy=busy), ExitStack() as stack:
        if settings.api.url:
            reach_prefect(project.lake)
        elif settings.server.api.auth_string:
            stack.enter_context(full_server(host, port, settings.server.api.auth_string.get_secret_value(), log))
        else:
            password_file = settings.home / "mathtag-password"
            stack.enter_context(full_server(host, port, stored_line(password_file, new_password()), log))
        name = deployment_name(project)
        runner = _runner(project, name, cron, zone)
        in_use = get_current_settings()
        announce(
            {
                "project": str(project.root),
                "deployment": f"{nightly.name}/{name}",
                "ui_url": in_use.ui_url and public_name(in_use.ui_url),
                "api_url": public_name(str(in_use.api.url)),
                "password_file": password_file,
                "own_server": not settings.api.url,
                "cron": cron,
                "timezone": zone,
                "next_runs": _next_times(cron, zone),
            }
        )
        try:
            asyncio.run(runner.start())
        except Exception as error:
            raise MathtagError(
                f"The Prefect server stopped answering, or lost the deployment: {first_line(error)}\n"
                f"See its log (that of serve's own server is {log}), then start `mathtag serve` again."
            ) from error
    progress.note("Paused the schedule, and stopped.")


def _runner(project: Project, name: str, cron: str, zone: str) -> Runner:
    """Deploy the flow to a runner that starts one run at a time, and stops on Ctrl-C as it does on SIGTERM."""

    def tell(flow: object, flow_run: FlowRun, state: State[Any]) -> None:
        reason = (state.message or "").removeprefix("Flow run encountered an exception: ").partition("\n")[0]
        event = "started." if state.is_running() else f"ended: {state.name}. {reason}"
        progress.note(f"{datetime.now(ZoneInfo(zone)):%Y-%m-%d %H:%M:%S} Run {flow_run.name} {event}".rstrip())

    hooks: dict[str, Any] = {
        f"on_{on}": [tell] for on in ("running", "completion", "failure", "crashed", "cancellation")
    }
    runner = Runner(limit=1)
    logging.getLogger("prefect.runner").setLevel(logging.ERROR)  # only the runner knows of a run that cannot start
    runner.add_flow(
        nightly.with_options(**hooks),
        name=name,
        schedule=Cron(cron, timezone=zone),
        paused=False,
        parameters={"project": str(project.root)},
        version=VERSION,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    for number in signal.Signals:
        # A signal that is ignored, as under nohup, stays so.
        if number.name in ("SIGINT", "SIGHUP") and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, runner.handle_sigterm)
    return runner


def deployment_name(project: Project) -> str:
    """The path tells a project from its copy, and a stored token from one at the same path in another container."""
    token = stored_line(project.lake / "serve.id", secrets.token_hex(8))
    digest = hashlib.sha256(token.encode() + bytes(project.root)).hexdigest()
    return "-".join([*re.findall(r"\w+", project.root.name), digest[:8]])


def _next_times(cron: str, zone: str) -> list[datetime]:
    try:
        times = asyncio.run(CronSchedule(cron=cron, timezone=zone).get_dates(n=3))
    except ValueError as error:
        raise InputError(
            f'--cron "{cron}" is not a cron expression, or names a day that never comes.\n'
            'Give minute, hour, day, month and weekday, in quotes: "0 2 * * *" is every night at 2:00.'
        ) from error
    return [time.astimezone(ZoneInfo(zone)) for time in times]
