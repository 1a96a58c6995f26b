"""Notes and progress bars, on stderr. Notes also go to the logger `mathtag`, where Prefect can collect them."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, Task, TextColumn, TimeElapsedColumn

from mathtag.core.urls import hide_secrets

# Without a terminal, a slow step prints a line now and then in place of a bar.
FIRST_LOG_SECONDS, LOG_EVERY_SECONDS = 10, 60

Advance = Callable[[int], None]

console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
logger = logging.getLogger("mathtag")
logger.addHandler(logging.NullHandler())


def note(message: str) -> None:
    message = hide_secrets(message)
    console.print(message)
    logger.info(message)


@contextmanager
def bar(description: str, total: int | None, unit: str = "") -> Iterator[Advance]:
    """Yield a function that advances a bar. With a unit, such as "rows", the bar shows the count and the rate too."""
    progress = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        get_time=time.monotonic,
        speed_estimate_period=10 * LOG_EVERY_SECONDS,
        disable=not console.is_terminal,
    )
    progress.add_task(description, total=total)
    [task] = progress.tasks
    next_log = time.monotonic() + (FIRST_LOG_SECONDS if unit and total else LOG_EVERY_SECONDS)

    def advance(amount: int) -> None:
        nonlocal next_log
        progress.advance(task.id, amount)
        if console.is_terminal:
            task.description = f"{description}: {_pace(task, unit)}"
        elif time.monotonic() >= next_log and task.speed and not task.finished:
            next_log = time.monotonic() + LOG_EVERY_SECONDS
            note(f"{description}: {_pace(task, unit)}")

    with progress:
        yield advance


def _pace(task: Task, unit: str) -> str:
    parts = [f"{task.percentage:.0f}%"] if task.total else []
    if unit or not task.total:
        parts.append(f"{task.completed:,.0f} {unit}".strip())
    if unit and task.speed:
        parts.append(f"{task.speed:,.0f} a second")
    if task.time_remaining:
        parts.append(f"{timedelta(seconds=task.time_remaining)} left")
    return ", ".join(parts)
