"""Running a task on each shard: in this process, in worker processes, or on a Dask cluster."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from prefect import Task
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from mathtag.core import progress
from mathtag.core.parallel import processes, worker_count
from mathtag.flows import steps
from mathtag.model.card import teacher_of
from mathtag.tasks.labeling.shards import unload_model
from mathtag.warehouse.lake import Lake

# Enough to keep a large cluster busy. More would only fill the scheduler's memory.
MOST_SUBMITTED = 256
# Fewer are done before worker processes would have started.
FEWEST_ROWS_FOR_PROCESSES = 40_000


@dataclass
class Workers:
    cluster: TaskRunner[Any] | None = None

    def clean(self, lake: Lake, shards: list[str]) -> list[str]:
        return self._each(steps.clean_shard, "Cleaning", lake, shards, in_processes=True)

    def label(self, lake: Lake, rows: list[str], model_id: str, known: list[str], run_id: str) -> tuple[list[str], int]:
        """The files of predictions that `known` lacks for those rows, and how many texts this run labeled."""
        done, shards, batch = steps.plan_labeling(lake, rows, model_id, known)
        if done:
            progress.note(f"Taking up {lake.count(done):,} labels from a run that did not publish.")
        # The full model fills every core by itself.
        arguments = {"model_id": model_id, "run_id": run_id, "batch": batch}
        labeled = self._each(steps.label_shard, "Labeling", lake, shards, bool(teacher_of(model_id)), **arguments)
        unload_model()
        return done + labeled, lake.count(labeled)

    def _each(
        self, step: Task[..., str], doing: str, lake: Lake, shards: list[str], in_processes: bool, **arguments: Any
    ) -> list[str]:
        sizes, results = [lake.count([shard]) for shard in shards], []
        count = min(worker_count(lake.project.settings.run.workers), len(shards))
        runner, most_submitted = self.cluster, MOST_SUBMITTED
        submitted: deque[Any] = deque()
        with progress.bar(doing, sum(sizes), "rows") as advance, ExitStack() as stack:
            if not runner and in_processes and count > 1 and sum(sizes) >= FEWEST_ROWS_FOR_PROCESSES:
                # Each task is a thread that waits for a process. One more than those, so that none stands idle.
                runner, most_submitted = stack.enter_context(ThreadPoolTaskRunner(max_workers=count + 1)), count + 1
                step = steps.delegated(step, stack.enter_context(processes(count)))

            def collect(at_most: int) -> None:
                while len(submitted) > at_most:
                    results.append(submitted.popleft().result())
                    advance(sizes[len(results) - 1])

            for number, shard in enumerate(shards, 1):
                named = step.with_options(task_run_name=f"{step.name} {number} of {len(shards)}")
                parameters = {"lake": lake, "shard": shard, **arguments}
                if runner:
                    submitted.append(runner.submit(named, parameters))
                    collect(most_submitted)
                else:
                    results.append(named(**parameters, advance=advance))
            collect(0)
        return results


@contextmanager
def workers_for(lake: Lake, dask: str | None) -> Iterator[Workers]:
    """Inside a flow. `dask` is a scheduler's address, or "local"."""
    if not dask:
        yield Workers()
        return
    from mathtag.flows.cluster import connected  # Dask takes seconds to import

    with connected(lake, dask) as cluster:
        yield Workers(cluster)
