"""Notes and progress bars, on stderr."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    RenderableColumn,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

FIRST_LOG_SECONDS, LOG_EVERY_SECONDS = 10, 60

Advance = Callable[[int], None]

console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def note(message: str) -> None:
    console.print(message)


@contextmanager
def bar(description: str, total: int | None, unit: str = "") -> Iterator[Advance]:
    """Yield a function that advances a bar. Without a terminal, a slow step gets a line a minute instead.

    With a unit, it shows the count and the rate too.
    """
    if not console.is_terminal:
        yield _log_lines(description, total, unit)
        return
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    clock = TimeRemainingColumn() if total else TimeElapsedColumn()
    pace = RenderableColumn()
    with Progress(*columns, pace, clock, console=console, transient=True, redirect_stdout=False) as progress:
        task, started = progress.add_task(description, total=total), time.monotonic()

        def advance(amount: int) -> None:
            progress.advance(task, amount)
            if unit:
                pace.renderable = _pace(int(progress.tasks[0].completed), unit, time.monotonic() - started)

        yield advance


def _pace(done: int, unit: str, seconds: float) -> str:
    return f"{done:,} {unit}, {done / max(seconds, 1e-3):,.0f} a second"


def _log_lines(description: str, total: int | None, unit: str) -> Advance:
    done, started = 0, time.monotonic()
    due = started + (FIRST_LOG_SECONDS if unit and total else LOG_EVERY_SECONDS)

    def advance(amount: int) -> None:
        nonlocal done, due
        done, now = done + amount, time.monotonic()
        if now >= due and done and done != total:
            due = now + LOG_EVERY_SECONDS
            parts = [f"{done / total:.0%}"] if total else []
            if unit:
                parts.append(_pace(done, unit, now - started))
            if unit and total:
                parts.append(f"{timedelta(seconds=round((total - done) * (now - started) / done))} left")
            note(f"{description}: {', '.join(parts) or f'{done:,}'}")

    return advance
