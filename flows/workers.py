"""Running a task on each shard: in this process, in worker processes, or on a Dask cluster."""

import inspect
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any

from prefect import Task, get_client
from prefect.settings import temporary_settings
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from mathtag.core import progress
from mathtag.core.parallel import processes, worker_count
from mathtag.flows import steps
from mathtag.model.model import unload_model
from mathtag.tasks.training.distilling import profile_of
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.runs import Run

# Enough to keep a large cluster busy. More would only fill the scheduler's memory.
MOST_SUBMITTED = 256
# Fewer are done before worker processes would have started.
FEWEST_ROWS_FOR_PROCESSES = 40_000


@dataclass
class Workers:
    cluster: TaskRunner[Any] | None = None

    def clean(self, lake: Lake, shards: list[str]) -> list[str]:
        return self._map(steps.clean_shard, "Cleaning", lake, shards, in_processes=True)

    def label(self, run: Run, lake: Lake, rows: list[str], model_id: str, known: list[str]) -> list[str]:
        """Return the files of predictions that `known` lacks for those rows, and add their count to the run's."""
        done, shards, batch = steps.plan_labeling(lake, rows, model_id, known)
        if done:
            progress.note(f"Taking up {lake.count(done):,} labels from a run that did not publish.")
        # The full model, which does most of a cascade's work, fills every core by itself and in less memory.
        is_fast = profile_of(model_id) == "fast"
        arguments = {"model_id": model_id, "run_id": run.run_id, "batch": batch}
        labeled = self._map(steps.label_shard, "Labeling", lake, shards, in_processes=is_fast, **arguments)
        unload_model()
        run.record(texts_labeled=run.facts.get("texts_labeled", 0) + lake.count(labeled))
        return done + labeled

    def _map(
        self, step: Task[..., str], doing: str, lake: Lake, shards: list[str], in_processes: bool, **arguments: Any
    ) -> list[str]:
        sizes = [lake.count([shard]) for shard in shards]
        count = min(worker_count(lake.project.settings.run.workers), len(shards))
        runner = self.cluster
        results = []
        submitted: deque[Any] = deque()
        with progress.bar(doing, sum(sizes), "rows") as advance, ExitStack() as stack:
            if not runner and in_processes and count > 1 and sum(sizes) >= FEWEST_ROWS_FOR_PROCESSES:
                # Each task is a thread that waits for a process. With one thread more, no process stands idle.
                runner = stack.enter_context(ThreadPoolTaskRunner(max_workers=count + 1))
                step = _in_pool(step, stack.enter_context(processes(count)))
            for number, shard in enumerate(shards, 1):
                named = step.with_options(task_run_name=f"{step.name} {number} of {len(shards)}")
                if runner:
                    submitted.append(runner.submit(named, {"lake": lake, "shard": shard, **arguments}))
                else:
                    results.append(named(lake, shard, **arguments, advance=advance))
                while submitted and (len(submitted) > MOST_SUBMITTED or number == len(shards)):
                    results.append(submitted.popleft().result())
                    advance(sizes[len(results) - 1])
        return results


def _in_pool(step: Task[..., str], pool: Executor) -> Task[..., str]:
    @wraps(step.fn)  # Prefect reads the signature
    def wait(*arguments: Any, **named: Any) -> str:
        return pool.submit(inspect.unwrap(step.fn), *arguments, **named).result()

    return steps.as_step(wait, step.name)


@contextmanager
def workers_for(lake: Lake, dask: str | None) -> Iterator[Workers]:
    """The workers of a flow. `dask` is a scheduler's address, or "local"."""
    if not dask:
        yield Workers()
        return
    from prefect_dask import DaskTaskRunner  # noqa: PLC0415 - Dask takes seconds to import

    from mathtag.core.cluster import dask_cluster  # noqa: PLC0415 - it imports Dask

    # Without an address, each worker would start a temporary Prefect server of its own.
    api = str(get_client(sync_client=True).api_url)
    with (
        temporary_settings({"api.url": api}),
        dask_cluster(dask, lake.path("runs"), api) as scheduler,
        DaskTaskRunner(address=scheduler) as cluster,
    ):
        yield Workers(cluster)
