"""The lock that lets one command at a time write to a project."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from mathtag.core import progress
from mathtag.core.errors import BusyError
from mathtag.core.project import Project

POLL_SECONDS = 0.5
# These commands need the lock only briefly, to merge. So they wait for it without limit, and others wait for them.
MERGING = ("backfill", "relabel", "experiment")


@contextmanager
def writer_lock(project: Project, command: str) -> Iterator[None]:
    lock, holder_file = FileLock(project.lake / "writer.lock"), project.lake / "writer.txt"
    deadline = time.monotonic() + 60 * project.settings.run.wait_minutes
    is_first_try = True
    while True:
        with suppress(Timeout):
            held = lock.acquire(timeout=0)
            break
        holder = holder_file.read_text() if holder_file.exists() else "another command"
        busy = f"Another run is writing to {project.root}: {holder}."
        if time.monotonic() >= deadline and command not in MERGING and not holder.startswith(MERGING):
            raise BusyError(f"{busy}\nTry again when it has finished, or set run.wait_minutes to wait for it.")
        if is_first_try:
            progress.note(f"{busy} Waiting for it.")
        is_first_try = False
        time.sleep(POLL_SECONDS)
    with held:
        holder_file.write_text(f"{command} (process {os.getpid()})")
        yield
