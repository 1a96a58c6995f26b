"""Counting cores, and a pool of worker processes."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from typing import TypeVar

import loky

from mathtag.core.environment import collect_garbage_seldom
from mathtag.core.errors import MathtagError

T = TypeVar("T")
R = TypeVar("R")

# Unless `run.workers` says otherwise. One process reads for them all, and each holds a model.
MOST_WORKERS = 8
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")


def threads() -> int:
    """The cores that this process may fill. Loky's count heeds a container's limit."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdecimal() and int(limit) else loky.cpu_count()


def worker_count(wanted: int | None) -> int:
    return wanted or min(loky.cpu_count(), MOST_WORKERS)


@contextmanager
def processes(count: int, threads_each: int = 1) -> Iterator[Executor]:
    """A pool of workers, which end with this process however it ends."""
    limits = dict.fromkeys(_THREAD_VARIABLES, str(threads_each))
    pool = loky.ProcessPoolExecutor(count, initializer=_start_worker, initargs=(os.getpid(),), env=limits)
    try:
        yield pool
    except BrokenExecutor as error:
        raise MathtagError(
            "A worker process was killed, most likely for want of memory.\n"
            "Set run.workers in mathtag.toml to a lower number, and give the command again."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    collect_garbage_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent answers it
    if os.name == "posix":  # elsewhere a process keeps its parent's id
        threading.Thread(target=follow_parent, daemon=True).start()


def in_order(pool: Executor, function: Callable[[T], R], inputs: Iterable[T], ahead: int) -> Iterator[R]:
    """Like `pool.map`, but it takes only `ahead` more inputs than it has yielded results."""
    pending: deque[Future[R]] = deque()
    for value in inputs:
        pending.append(pool.submit(function, value))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
