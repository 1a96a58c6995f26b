"""The flow of the paper's study. It takes the project's lock only to publish, and no model of it is kept."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from prefect.futures import as_completed

from mathtag.core import progress
from mathtag.core.project import Project
from mathtag.flows.records import as_flow
from mathtag.flows.steps import as_step
from mathtag.flows.workers import Workers, workers_for
from mathtag.tasks.checks import check_project
from mathtag.tasks.experiment import findings, jobs
from mathtag.tasks.experiment.estimate import Estimates, forecast, in_words
from mathtag.tasks.experiment.plan import Plan
from mathtag.tasks.experiment.request import Request
from mathtag.tasks.experiment.study import Job, Study, open_study
from mathtag.tasks.experiment.tables import experiment_summary
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.runs import recorded

# Not in `steps`, whose imports every night pays for.
run_job = as_step(jobs.run_job, "train and score", task_run_name="{job}")
publish_findings = as_step(findings.publish_findings, "publish findings")


@as_flow(name="mathtag-experiment", flow_run_name="experiment {request.budget}")
def experiment(project: Path, request: Request, dask: str | None = None) -> dict[str, Any]:
    """Train and score each method. The same call after a kill goes on where that one stopped."""
    lake = Lake(Project.open(project))
    check_project(lake)
    budget = request.budget_for(lake.project)
    with recorded(lake, "experiment") as run, open_study(lake, budget, request.fresh) as study:
        plan = Plan.of(study, request)
        estimates = Estimates(study)
        progress.note(forecast(plan, estimates))
        study.begin()
        done: list[Job] = []
        started = time.monotonic()
        with workers_for(lake, dask if plan.jobs() else None) as workers:
            for stage in (plan.tuning_jobs, plan.final_jobs):
                for job, seconds in _run_jobs(workers, study, stage(), estimates):
                    done.append(job)
                    left = plan.jobs()
                    pace = (time.monotonic() - started) / sum(map(estimates.seconds, done))
                    rest = f"; {in_words(pace * sum(map(estimates.seconds, left)))} left" if left else ""
                    progress.note(f"Job {len(done)} took {seconds:,.0f} s ({job}). {len(left)} to go{rest}.")
        publish_findings(run, plan)
    return experiment_summary(lake.project, study.experiment_id) | {"jobs_run": len(done)}


def _run_jobs(workers: Workers, study: Study, waiting: list[Job], estimates: Estimates) -> Iterator[tuple[Job, float]]:
    """Yield each job as it ends, with its seconds. A cluster starts with the longest, so that all end together."""
    if not workers.cluster:
        return ((job, run_job(study, job)) for job in waiting)
    longest_first = sorted(waiting, key=estimates.seconds, reverse=True)
    submitted = {workers.cluster.submit(run_job, {"study": study, "job": job}): job for job in longest_first}
    return ((submitted[future], future.result()) for future in as_completed(list(submitted)))
