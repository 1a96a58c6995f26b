"""The command that runs the pipeline on a schedule."""

import difflib
import sys
from typing import Annotated, Any
from zoneinfo import available_timezones

import tzlocal
from typer import Option

from mathtag.commands.flags import Commands, Common
from mathtag.core.environment import set_defaults
from mathtag.core.errors import InputError
from mathtag.flows.serve import serve_nightly
from mathtag.views.operations import serving

app = Commands()


@app.command()
def serve(
    common: Common,
    cron: Annotated[str, Option(metavar="EXPRESSION", help="Minute, hour, day, month, weekday.")] = "0 2 * * *",
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="Such as America/New_York; default: this machine's.")
    ] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where its own Prefect server listens.")] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535, metavar="N", help="Its own Prefect server's port.")] = 4200,
) -> None:
    def announce(facts: dict[str, Any]) -> None:
        common.show(facts, serving)
        sys.stdout.flush()

    if not common.debug:
        set_defaults({"PYTHONWARNINGS": "ignore"})  # for the runs' processes
    serve_nightly(common.project(), cron, _time_zone(timezone), host, port, announce)


def _time_zone(name: str | None) -> str:
    """The IANA spelling of a zone's name; by default this machine's."""
    if name is None:
        try:
            name = tzlocal.get_localzone_name() or str(tzlocal.get_localzone())
        except (LookupError, ValueError):
            name = "local"
    known = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() not in known:
        close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.7)
        example = known[close[0]] if close else "America/New_York or UTC"
        raise InputError(f'The time zone "{name}" is unknown.\nGive --timezone an IANA name, such as {example}.')
    return known[name.lower()]
