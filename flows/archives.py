"""The backfill flow. It takes the project's lock only to merge."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import PositiveInt

from mathtag.core.errors import InputError
from mathtag.core.project import Project
from mathtag.core.read_settings import source_from_flags
from mathtag.core.records import Kind, Profile
from mathtag.flows import steps
from mathtag.flows.records import as_flow, post_summary
from mathtag.flows.workers import Workers, workers_for
from mathtag.tasks.backfill import merging, planning
from mathtag.tasks.checks import archive_run
from mathtag.tasks.frameworks.reading import framework_of
from mathtag.tasks.ingest.cleaning import cleaner_key
from mathtag.tasks.ingest.inputs import Inputs, named_inputs
from mathtag.tasks.reporting.alerts import alerting, alerts_on_asking, alerts_on_delivery, send
from mathtag.tasks.reporting.dry_run import plan_backfill, plan_relabeling
from mathtag.tasks.reporting.markdown import backfill_markdown
from mathtag.tasks.second_opinion.asking import may_ask
from mathtag.warehouse.backfill_jobs import Job, unfinished_jobs
from mathtag.warehouse.destinations.delivery import last_deliveries
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Archive
from mathtag.warehouse.runs import Run

# An archive that is ready to publish, its jobs, and counts for the summary.
_Labeled = tuple[Archive, list[Job], dict[str, Any]]


@as_flow(name="mathtag-backfill", flow_run_name="backfill {source}")
def backfill(
    project: str | Path,
    paths: str | Path | Sequence[str | Path] = (),
    *,
    source: str,
    kind: Kind | None = None,
    limit: PositiveInt | None = None,
    profile: Profile | None = None,
    dask: str | None = None,
    dry_run: bool = False,
    relabel: bool = False,
    second_opinion: bool | None = None,
    type: Literal["file", "assistments", "youtube", "database"] = "file",
    id_column: str | None = None,
    text_column: str | list[str] | None = None,
    title_column: str | None = None,
    unit_column: str | list[str] | None = None,
    standards_column: str | list[str] | None = None,
    kind_column: str | None = None,
    grade_column: str | None = None,
    grade: str | int | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    skills: str | None = None,
    query: str | None = None,
    url_env: str | None = None,
) -> dict[str, Any]:
    """Label files, or a `query` on a database's URL, into the archive `source`.

    It returns what `mathtag backfill --json` prints, and the keywords are that command's flags.
    The same call after a kill goes on where that one stopped.
    """
    places = [str(paths)] if isinstance(paths, str | Path) else list(map(str, paths))
    if bool(places or url_env) == relabel or (relabel and limit):
        raise InputError("Give one of: the paths to backfill, with a limit if need be, or relabel=True.")
    columns = {"id": id_column, "text": text_column, "standards": standards_column}
    columns |= {"kind": kind_column, "grade": grade_column, "title": title_column, "unit": unit_column}
    hint = None if grade is None else str(grade)
    flags = {"type": type, "kind": kind, "grade": hint, "sheet": sheet, "encoding": encoding, "skills": skills}
    if query and places[1:]:
        raise InputError("A query reads one database. Give one URL.")
    reading = source_from_flags(columns, **flags, query=query, url_env=url_env, url=query and "".join(places))
    if dry_run and relabel:
        return plan_relabeling(Project.open(project), source, profile, second_opinion)
    if dry_run:
        inputs = named_inputs(places, reading, framework_of(Project.open(project)))
        return plan_backfill(Project.open(project), source, inputs, limit, profile, second_opinion)
    with alerting(Path(project), "backfill"), archive_run(Lake(Project.open(project)), source, relabel) as run:
        if relabel:
            archive, jobs, counts = _relabel(run, source, profile, dask, second_opinion)
        else:
            inputs = named_inputs(places, reading, framework_of(run.lake.project))
            archive, jobs, counts = _add_files(run, source, inputs, limit, profile, dask, second_opinion)
        if second_opinion is not None:
            archive = archive.but(second_opinion=second_opinion)
        asking = steps.ask_about_archive(run.lake, archive) if may_ask(run.lake) else None
        # Even with nothing new: a kill just after the last commit may have left the warehouse without the rows.
        steps.publishing(merging.merge, "merge and publish", run.lake.project, [source])(run, archive, jobs)
        if not counts.get("already_done"):
            counts |= {name: run.facts[name] for name in ("rows_read", "model_id", "texts_labeled")}
        summary = {"source": source, "run_id": run.run_id} | counts
        post_summary(backfill_markdown(summary))
        send(
            run.lake.project.root,
            alerts_on_asking(asking) + alerts_on_delivery(last_deliveries(run.lake)),
            run_id=run.run_id,
        )
        return summary | {"second_opinion": asking and asking.summary()}


def _add_files(
    run: Run,
    name: str,
    inputs: Inputs,
    limit: int | None,
    profile: Profile | None,
    dask: str | None,
    second_opinion: bool | None,
) -> _Labeled:
    lake = run.lake
    inputs.check()
    backfill_id = planning.backfill_id_of(name, inputs, limit)
    before = lake.manifest().archive(name)
    for part in before.parts if before else []:
        if before and part.backfill_id == backfill_id:
            jobs = [job for job in unfinished_jobs(lake) if job.job_id == backfill_id]
            done = {"already_done": True, "profile": part.profile, "other_profile": profile not in (None, part.profile)}
            return before, jobs, {"backfill_id": backfill_id} | done
    with workers_for(lake, dask) as workers:
        job = planning.with_permission(
            lake, planning.job_for(lake, name, inputs, backfill_id, profile, limit), second_opinion
        )
        job = steps.read_archive(lake, job, inputs, limit)
        run.record(rows_read=job.part.rows_read)
        job = _clean_and_label(run, job, workers)
    archive = steps.merge_repeats(lake, [job])
    counts = merging.count_rows(job.lake(lake), before, archive, job.part)
    run.record(items=counts["items"], repeats=counts["repeats"], rejects=counts["rejects"])
    return archive, [job], {"backfill_id": backfill_id, "profile": job.part.profile} | counts


def _relabel(run: Run, name: str, profile: Profile | None, dask: str | None, second_opinion: bool | None) -> _Labeled:
    """Label an archive with the current model and rules, from the lake."""
    jobs = planning.relabeling_jobs(run.lake, name, profile)
    jobs = [planning.with_permission(run.lake, job, second_opinion) for job in jobs]
    if not jobs:
        return planning.find_archive(run.lake.manifest(), name), [], {"already_done": True}
    run.record(rows_read=sum(job.part.rows_read for job in jobs))
    with workers_for(run.lake, dask) as workers:
        jobs = [_clean_and_label(run, job, workers) for job in jobs]
    return steps.merge_repeats(run.lake, jobs), jobs, {}


def _clean_and_label(run: Run, job: Job, workers: Workers) -> Job:
    lake = run.lake
    run.record(model_id=job.part.model_id)
    cleaner = cleaner_key(lake)
    if job.part.cleaner != cleaner or not lake.has(job.part.cleaned):
        cleaned = workers.clean(job.lake(lake), job.part.raw)
        job = job.saved(lake, cleaned=cleaned, cleaner=cleaner, labeler_version=None)
    job = steps.copy_known(lake, job)
    labeled = workers.label(run, job.lake(lake), job.part.cleaned, job.part.model_id, job.part.predictions)
    return job.saved(lake, predictions=job.part.predictions + labeled)
