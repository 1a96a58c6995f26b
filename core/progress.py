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

from mathtag.core.urls import hide_secrets

FIRST_LOG_SECONDS, LOG_EVERY_SECONDS = 10, 60

Advance = Callable[[int], None]

console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def note(message: str) -> None:
    console.print(hide_secrets(message))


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
    shown = RenderableColumn()
    with Progress(*columns, shown, clock, console=console, transient=True, redirect_stdout=False) as progress:
        task, pace = progress.add_task(description, total=total), _Pace()

        def advance(amount: int) -> None:
            progress.advance(task, amount)
            pace.add(amount)
            shown.renderable = pace.describe(unit) if unit else ""

        yield advance


class _Pace:
    """The rate counts from the first step's end, since that step may have loaded a model."""

    def __init__(self) -> None:
        self.done, self.rate = 0, 0.0
        self._start: tuple[int, float] | None = None

    def add(self, amount: int) -> None:
        self.done, now = self.done + amount, time.monotonic()
        done, started = self._start = self._start or (self.done, now)
        self.rate = (self.done - done) / (now - started) if now > started else 0

    def describe(self, unit: str) -> str:
        return f"{self.done:,} {unit}" + (f", {self.rate:,.0f} a second" if self.rate else "")


def _log_lines(description: str, total: int | None, unit: str) -> Advance:
    pace, due = _Pace(), time.monotonic() + (FIRST_LOG_SECONDS if unit and total else LOG_EVERY_SECONDS)

    def advance(amount: int) -> None:
        nonlocal due
        pace.add(amount)
        if time.monotonic() >= due and pace.rate and pace.done != total:
            due = time.monotonic() + LOG_EVERY_SECONDS
            parts = [f"{pace.done / total:.0%}"] if total else []
            if unit:
                parts.append(pace.describe(unit))
            if unit and total:
                parts.append(f"{timedelta(seconds=round((total - pace.done) / pace.rate))} left")
            note(f"{description}: {', '.join(parts) or f'{pace.done:,}'}")

    return advance
