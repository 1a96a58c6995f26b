"""Python processes that end with the one that started them."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import IO

STOP_SECONDS = 20
_PR_SET_PDEATHSIG = 1

Child = subprocess.Popen[bytes]


def start_module(arguments: list[str], environment: dict[str, str], output: IO[bytes] | int, orphaned: str) -> Child:
    """Run `python -m`. On Linux, the child gets the signal that `orphaned` names if this process is killed."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", *arguments],  # -P: files in the working folder must not shadow packages
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,  # Ctrl-C reaches only the parent, which stops its children in order
        preexec_fn=_end_with_parent(orphaned),
    )


def stop(child: Child) -> None:
    child.terminate()
    try:
        child.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()


def _end_with_parent(name: str) -> Callable[[], object] | None:
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl  # looked up before the fork, after which loading a library can deadlock
    return lambda: prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.Signals[name]))
