"""The flows of archives. They take the project's lock only to merge."""

from pathlib import Path
from typing import Any

from prefect import flow

from mathtag.core.project import Project
from mathtag.core.records import Profile
from mathtag.flows import steps
from mathtag.flows.artifacts import post_backfill
from mathtag.flows.workers import Workers, workers_for
from mathtag.tasks.backfill import merging, planning
from mathtag.tasks.ingest.cleaning import cleaner_key
from mathtag.tasks.ingest.inputs import Inputs
from mathtag.warehouse.backfill_jobs import Job, holding_archive, unfinished_jobs
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.runs import Run, recorded


@flow(name="mathtag-backfill", flow_run_name="backfill {name}", persist_result=False, validate_parameters=False)
def backfill(
    project_dir: Path, name: str, files: Any, limit: int | None, dask: str | None, profile: Profile | None = None
) -> dict[str, Any]:
    """Label files into an archive. The same call after a kill goes on where that one stopped.

    `files` are `Inputs` in a `pydantic.Secret`, since Prefect stores a flow's parameters and a URL may hold a password.
    """
    lake = Lake(Project.open(project_dir))
    with recorded(lake, "backfill") as run, holding_archive(lake, name):
        inputs: Inputs = files.get_secret_value()
        backfill_id, before = planning.backfill_id_of(name, inputs, limit), lake.manifest().archive(name)
        summary = {"source": name, "backfill_id": backfill_id, "run_id": run.run_id}
        if before and (done := [part for part in before.parts if part.backfill_id == backfill_id]):
            merging.complete(run, [job for job in unfinished_jobs(lake) if job.job_id == backfill_id])
            other = profile not in (None, done[0].profile)
            return summary | {"already_done": True, "profile": done[0].profile, "other_profile": other}
        with workers_for(lake, dask) as workers:
            job = steps.read_archive(lake, planning.job_for(lake, name, inputs, backfill_id, profile), inputs, limit)
            run.enter(rows_read=job.part.rows_read)
            summary["profile"] = job.part.profile
            job = _labeled(run, job, workers)
        archive = steps.gather(lake, [job])
        counts = merging.tally(job.lake(lake), before, archive, job.part)
        run.enter(**{count: counts[count] for count in ("items", "repeats", "rejects")})
        steps.merge(run, archive, [job])
        return post_backfill(summary | counts | {key: run.facts[key] for key in ("model_id", "texts_labeled")})


@flow(name="mathtag-relabel-archive", flow_run_name="relabel {name}", persist_result=False)
def relabel(project_dir: Path, name: str, dask: str | None, profile: Profile | None = None) -> dict[str, Any]:
    """Label an archive with the current model and rules, from the lake."""
    lake = Lake(Project.open(project_dir))
    with recorded(lake, "relabel") as run, holding_archive(lake, name):
        summary = {"source": name, "run_id": run.run_id}
        if not (jobs := planning.relabeling_jobs(lake, name, profile)):
            merging.complete(run, [])
            return summary | {"already_done": True}
        run.enter(rows_read=sum(job.part.rows_read for job in jobs))
        with workers_for(lake, dask) as workers:
            jobs = [_labeled(run, job, workers) for job in jobs]
        steps.merge(run, steps.gather(lake, jobs), jobs)
        return post_backfill(summary | {key: run.facts[key] for key in ("rows_read", "model_id", "texts_labeled")})


def _labeled(run: Run, job: Job, workers: Workers) -> Job:
    lake, own = run.lake, job.lake(run.lake)
    run.enter(model_id=job.part.model_id)
    cleaner = cleaner_key(lake)
    if job.part.cleaner != cleaner or not lake.has(job.part.cleaned):
        job = job.saved(lake, cleaned=workers.clean(own, job.part.raw), cleaner=cleaner, labeler_version=None)
    job = steps.copy_known(lake, job)
    labeled, count = workers.label(own, job.part.cleaned, job.part.model_id, job.part.predictions, run.run_id)
    run.enter(texts_labeled=run.facts.get("texts_labeled", 0) + count)
    return job.saved(lake, predictions=job.part.predictions + labeled)
