"""A Dask cluster whose workers are fit to run this project's shards."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import dask.config
import httpx
import loky
from distributed import Client, KilledWorker, LocalCluster
from distributed.client import FutureCancelledError

from mathtag.core import progress
from mathtag.core.errors import InputError, MathtagError, first_line
from mathtag.core.files import scratch
from mathtag.core.version import VERSION

CONNECT_SECONDS = 20
FIRST_WORKER_SECONDS = 300
MOST_LOCAL_WORKERS = 4  # each holds a copy of the model
# Dask has glibc hand freed memory back at once, and a worker would fault its activations in anew at each pass.
_KEEPING_MEMORY = {"MALLOC_TRIM_THRESHOLD_": 2**30, "MALLOC_MMAP_THRESHOLD_": 2**25}


@contextmanager
def dask_cluster(address: str, shared_folder: Path, prefect_api: str) -> Iterator[str]:
    """Check the cluster at `address`, or start one if that is "local". Yields its scheduler's address."""
    with ExitStack() as stack:
        scheduler = stack.enter_context(_local_cluster()).scheduler_address if address == "local" else address
        try:
            client = stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False))
            if not client.nthreads():
                progress.note(f"Waiting for a worker to join {address}.")
                client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f'The Dask cluster at "{address}" cannot be used: {first_line(error)}\n'
                "Give --dask the address that `dask scheduler` prints, and start a `dask worker`; or use --dask local."
            ) from error
        _check_workers(client, shared_folder, prefect_api)
        try:
            yield scheduler
        except (KilledWorker, FutureCancelledError) as error:
            raise MathtagError(
                f"The Dask cluster lost a shard for good: {first_line(error)}\n"
                "See that its scheduler runs and its workers have 2 GB each. The same command then goes on from here."
            ) from error


def _local_cluster() -> LocalCluster:
    count = min(loky.cpu_count(), MOST_LOCAL_WORKERS)
    threads = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], str(loky.cpu_count() // count))
    quiet: dict[str, Any] = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with dask.config.set({"distributed.nanny.pre-spawn-environ": _KEEPING_MEMORY}):
        return LocalCluster(n_workers=count, threads_per_worker=1, memory_limit=0, env=threads, **quiet)


def _check_workers(client: Client, shared_folder: Path, api: str) -> None:
    def fault(token: str) -> str | None:
        """Dask sends an inner function by value, so it runs whatever release the worker has."""
        try:
            installed = import_module("mathtag.core.version").VERSION
        except ImportError:
            return f"lacks mathtag. Install mathtag {VERSION} on every worker."
        if installed != VERSION:
            return f"has mathtag {installed}, and this is {VERSION}. Install the same on every worker."
        if not Path(token).exists():
            return f"does not see {Path(token).parent}. Mount the project at the same path on every worker."
        try:
            httpx.get(f"{api.rstrip('/')}/health", timeout=10)
        except httpx.HTTPError:
            return "cannot reach this run's Prefect server. Set PREFECT_API_URL to one that every worker reaches."
        return None

    with scratch(shared_folder) as token:
        token.touch()
        for worker, message in client.run(fault, str(token)).items():
            if message:
                raise InputError(f"The Dask worker {worker} {message}")
