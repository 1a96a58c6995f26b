"""The `serve` command."""

import sys
from typing import Annotated, Any

import typer

from mathtag.commands.options import ProjectDir
from mathtag.shell import Debug, Json, show


def serve(
    cron: Annotated[str, typer.Option(metavar="EXPRESSION", help="Minute, hour, day, month, weekday.")] = "0 2 * * *",
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Such as America/New_York; default: this machine's.")
    ] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where its own Prefect server listens.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="N", help="Its own Prefect server's port.")] = 4200,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Do `run` on a schedule, until stopped.

    Uses the Prefect server that PREFECT_API_URL names, or starts its own.
    """
    from mathtag.core.project import Project

    opened = Project.open(project)

    from mathtag.flows import serve as serving
    from mathtag.flows.schedule import read_schedule

    def announce(facts: dict[str, Any]) -> None:
        show(facts, as_json, _view)
        sys.stdout.flush()

    serving.serve(opened, read_schedule(cron, timezone), host, port, announce, debug)


def _view(facts: dict[str, Any]) -> None:
    from mathtag.views.terminal import say

    say(f"Serving {facts['project']}", bold=True)
    say(f"Prefect's UI: {facts['ui_url']}")
    if facts["password_file"]:
        say(f"Its password: the line in {facts['password_file']}")
    say(f"Deployment:   {facts['deployment']}")
    say(f"Schedule:     {facts['cron']} ({facts['timezone']})")
    for number, time in enumerate(facts["next_runs"]):
        say(f"{'' if number else 'Next runs:':<14}{time:%a %Y-%m-%d %H:%M:%S %Z}")
    say("Stop with Ctrl-C.")
