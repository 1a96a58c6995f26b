"""The process around a command: quiet libraries, errors as a line or two on stderr, and exit codes."""

import io
import json
import os
import signal
import sys
import traceback
import warnings
from datetime import date, time
from decimal import Decimal
from typing import Annotated, Any, NoReturn

import typer

from mathtag.core.environment import QUIET_LIBRARIES, collect_garbage_seldom, set_defaults
from mathtag.core.errors import MathtagError, cause_of
from mathtag.core.urls import hide_secrets

# Declared on each command for its help; `run_command` reads it, since errors pass out of the command.
Debug = Annotated[bool, typer.Option("--debug", help="Show tracebacks and libraries' logs.")]


def as_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, indent=indent, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return float(value)
    return value.isoformat() if isinstance(value, date | time) else str(value)


def run_command(app: typer.Typer) -> None:
    collect_garbage_seldom()
    debug = "--debug" in sys.argv[1:]
    if not debug:
        set_defaults(QUIET_LIBRARIES)
        warnings.simplefilter("ignore")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal that lacks π should still show the rest
    # Unwind on SIGTERM too, so that the run is recorded and Prefect's temporary server is stopped.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        app()
    except Exception as error:
        if debug:
            print(hide_secrets(traceback.format_exc()), file=sys.stderr)
        _fail(error)


def _fail(error: Exception) -> NoReturn:
    if isinstance(error, MathtagError):
        message = str(error)
    elif isinstance(error, OSError) and error.errno:
        place = f"{error.filename}: " if error.filename else ""
        message = f"{place}{os.strerror(error.errno)}.\nCheck the path, its permissions and the free disk space."
    else:
        message = f"{cause_of(error)}\nRun again with --debug to see where it came from."
    print(f"Error: {message}", file=sys.stderr)
    code = error.exit_code if isinstance(error, MathtagError) else 1
    if "--json" in sys.argv[1:]:
        print(as_json({"error": message, "exit_code": code}))
    sys.exit(code)
