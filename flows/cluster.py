"""A Dask cluster whose workers are fit to run this project's shards."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import dask.config
from distributed import KilledWorker
from distributed.client import FutureCancelledError
from prefect.client.orchestration import get_client
from prefect.settings import PREFECT_API_URL, temporary_settings
from prefect_dask import DaskTaskRunner

from mathtag.core import progress
from mathtag.core.errors import InputError, MathtagError, first_line
from mathtag.core.files import scratch
from mathtag.core.parallel import cores
from mathtag.core.version import VERSION
from mathtag.warehouse.lake import Lake

CONNECT_SECONDS, FIRST_WORKER_SECONDS = 20, 300
# Each holds a copy of the model.
MOST_LOCAL_WORKERS = 4
# Dask has glibc hand freed memory back at once, and a worker would fault its activations in anew at each pass.
_KEEPING_MEMORY = {"MALLOC_TRIM_THRESHOLD_": 2**30, "MALLOC_MMAP_THRESHOLD_": 2**25}


@contextmanager
def connected(lake: Lake, address: str) -> Iterator[DaskTaskRunner]:
    # Told no address, each worker would start a temporary Prefect server of its own.
    api = str(get_client(sync_client=True).api_url)
    with ExitStack() as stack:
        stack.enter_context(temporary_settings({PREFECT_API_URL: api}))
        stack.enter_context(dask.config.set({"distributed.nanny.pre-spawn-environ": _KEEPING_MEMORY}))
        runner = stack.enter_context(_runner(address))
        try:
            client = runner.client
            if not client.nthreads():
                progress.note(f"Waiting for a worker to join {address}.")
                client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f'The Dask cluster at "{address}" cannot be used: {first_line(error)}\n'
                "Give --dask the address that `dask scheduler` prints, and start a `dask worker`; or use --dask local."
            ) from error
        _check_workers(client, lake, api)
        try:
            yield runner
        except (KilledWorker, FutureCancelledError) as error:
            raise MathtagError(
                f"The Dask cluster lost a shard for good: {first_line(error)}\n"
                "See that its scheduler runs and its workers have 2 GB each. The same command then goes on from here."
            ) from error


def _runner(address: str) -> DaskTaskRunner:
    if address != "local":
        return DaskTaskRunner(address=address, client_kwargs={"timeout": CONNECT_SECONDS})
    count = min(cores(), MOST_LOCAL_WORKERS)
    options = {"n_workers": count, "threads_per_worker": 1, "dashboard_address": None, "silence_logs": logging.CRITICAL}
    threads = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], str(cores() // count))
    return DaskTaskRunner(cluster_kwargs=options | {"host": "127.0.0.1", "env": threads, "memory_limit": 0})


def _check_workers(client: Any, lake: Lake, api: str) -> None:
    def fault(version: str, token: str, api: str) -> str | None:
        """Sent by value, so that it runs whatever release the worker has."""
        try:
            from mathtag.core.version import VERSION as INSTALLED
        except ImportError:
            return f"lacks mathtag. Install mathtag {version} on every worker."
        if version != INSTALLED:
            return f"has mathtag {INSTALLED}, and this is {version}. Install the same on every worker."
        if not Path(token).exists():
            return f"does not see {Path(token).parent}. Mount the project at the same path on every worker."
        import httpx

        try:
            httpx.get(f"{api.rstrip('/')}/health", timeout=10)
        except httpx.HTTPError:
            return "cannot reach this run's Prefect server. Set PREFECT_API_URL to one that every worker reaches."
        return None

    with scratch(lake.path("runs")) as token:
        token.touch()
        for worker, found in client.run(fault, VERSION, str(token), api).items():
            if found:
                raise InputError(f"The Dask worker {worker} {found}")
