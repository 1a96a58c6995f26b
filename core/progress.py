"""Notes and progress bars, on stderr."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn, TimeRemainingColumn

LOG_EVERY_SECONDS = 60

Advance = Callable[[int], None]

console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def note(message: str) -> None:
    console.print(message)


@contextmanager
def bar(description: str, total: int | None) -> Iterator[Advance]:
    """Yield a function that advances a bar. Without a terminal, a slow step gets a line a minute instead."""
    if not console.is_terminal:
        yield _log_lines(description, total)
        return
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    clock = TimeRemainingColumn() if total else TimeElapsedColumn()
    with Progress(*columns, clock, console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(description, total=total)
        yield lambda amount: progress.advance(task, amount)


def _log_lines(description: str, total: int | None) -> Advance:
    done, last = 0, time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, last
        done += amount
        if time.monotonic() - last >= LOG_EVERY_SECONDS:
            last = time.monotonic()
            note(f"{description}: {done / total:.0%}" if total else f"{description}: {done:,}")

    return advance
