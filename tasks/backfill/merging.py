"""Putting a backfill's rows into the project, and taking them out again."""

from typing import Any

from mathtag import sql
from mathtag.core.errors import InputError, did_you_mean
from mathtag.core.files import remove
from mathtag.core.project import Project
from mathtag.model.model import unload_model
from mathtag.tasks.backfill.planning import check_name
from mathtag.tasks.ingest.cleaning import into_items_and_rejects
from mathtag.tasks.labeling.history import record_changes
from mathtag.tasks.second_opinion.asking import ask
from mathtag.tasks.second_opinion.questions import questions_of
from mathtag.tasks.taxonomy.editions import with_taxonomy
from mathtag.tasks.taxonomy.store import update_taxonomy
from mathtag.warehouse.backfill_jobs import Job, holding_archive, unfinished_jobs
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import PART_SPAN, Archive, Asking, Manifest, Part
from mathtag.warehouse.opinions import forgetting_reasons, with_stored_answers
from mathtag.warehouse.publish import publish
from mathtag.warehouse.retention import prune
from mathtag.warehouse.runs import Run, drafting, open_run


def merged_archive(lake: Lake, jobs: list[Job]) -> Archive:
    """The archive with the jobs' parts added. Merging its repeats is slow, so this comes before the project's lock."""
    first = jobs[0]
    archive = lake.manifest().archive(first.source) or Archive(
        name=first.source, type=first.type, path=None, train=False
    )
    if first.second_opinion is not None:
        archive = archive.but(second_opinion=first.second_opinion)
    parts = {part.backfill_id: part for part in (*archive.parts, *(job.part for job in jobs))}
    return _with_parts(first.lake(lake), archive, list(parts.values()))


def _with_parts(lake: Lake, archive: Archive, parts: list[Part]) -> Archive:
    parts = sorted(parts, key=lambda part: part.offset)
    before = [name for part in archive.parts for name in part.cleaned]
    cleaned = [name for part in parts for name in part.cleaned]
    latest = max(part.started_at for part in parts)
    archive = archive.but(
        parts=parts, rows_read=sum(part.rows_read for part in parts), read_at=latest, changed_at=latest
    )
    archive = archive.but(path=parts[-1].path, profile=parts[-1].profile)
    is_current = cleaned == before and lake.has([*archive.items, *archive.rejects])
    return archive if is_current else into_items_and_rejects(lake, archive, cleaned)


def ask_about_archive(lake: Lake, archive: Archive) -> Asking:
    """Asking is slow too, and needs no lock."""
    asking = ask(lake, questions_of(lake, _with_archive(lake.manifest(), archive.name, archive), [archive]))
    unload_model()
    return asking


def merge(run: Run, archive: Archive, jobs: list[Job]) -> None:
    """Publish the archive with the manifest as it is by now, since nightly runs may have published meanwhile."""
    lake = run.lake
    with drafting(run) as draft:
        check_name(lake, draft, archive.name)
        if not draft.taxonomy:
            draft = with_taxonomy(lake, draft, update_taxonomy(lake))
        published = draft.archive(archive.name)
        if published:  # reviews may have been imported meanwhile
            archive = archive.but(history=published.history, history_from=published.history_from)
        draft = _with_archive(draft, archive.name, archive).with_models_listed(*(job.part.model_id for job in jobs))
        answered = with_stored_answers(lake, draft, [archive.name])
        # The archive's answers may serve items of the nightly sources too.
        publish(answered if answered.opinions == draft.opinions else record_changes(answered, run, ()), run)
        for job in jobs:
            job.finish(lake)
        prune(lake)


def _with_archive(draft: Manifest, name: str, archive: Archive | None) -> Manifest:
    return draft.but(
        archives=[other for other in draft.archives if other.name != name] + ([archive] if archive else [])
    )


def count_rows(lake: Lake, before: Archive | None, archive: Archive, part: Part) -> dict[str, Any]:
    """Count what became of a new part's rows."""
    items = lake.count(archive.items) - lake.count(before.items if before else [])
    rejects = lake.count(archive.rejects) - lake.count(before.rejects if before else [])
    with lake.session() as connection:
        lake.expose(connection, "rejects", archive.rejects)
        [clashes] = fetch(connection, sql.read("lake/clashes"), first=part.offset, last=part.offset + PART_SPAN - 1)
    counts = {"rows_read": part.rows_read, "items": items, "repeats": part.rows_read - items - rejects}
    return counts | {"rejects": rejects} | clashes


def undo(project: Project, backfill_id: str, name: str | None = None) -> dict[str, Any]:
    """Take a backfill's rows out of the tables, or discard an unfinished one. "last" is the latest."""
    lake = Lake(project)
    name, part = _find(lake, backfill_id, name)
    with holding_archive(lake, name), open_run(lake, "undo") as (run, draft):
        jobs = [job for job in unfinished_jobs(lake) if job.part.backfill_id == part.backfill_id]
        archive = draft.archive(name)
        others = [other for other in archive.parts if other.backfill_id != part.backfill_id] if archive else []
        published = archive is not None and others != archive.parts
        if archive and published:
            with forgetting_reasons(lake, archive):
                publish(_with_archive(draft, name, _with_parts(lake, archive, others) if others else None), run)
        else:
            run.record(outcome="staged")
        for job in jobs:
            remove(lake.path(job.area))
    return {"source": name, "backfill_id": part.backfill_id, "rows_read": part.rows_read, "was_published": published}


def _find(lake: Lake, backfill_id: str, name: str | None) -> tuple[str, Part]:
    every = [(archive.name, part) for archive in lake.manifest().archives for part in archive.parts]
    every += [(job.source, job.part) for job in unfinished_jobs(lake)]
    found = {part.backfill_id: (source, part) for source, part in every if name in (None, source)}
    if not found:
        raise InputError(
            f"There is no backfill{f' into {name!r}' if name else ''} to undo. See `mathtag sources list`."
        )
    if backfill_id == "last":
        return max(found.values(), key=lambda pair: pair[1].started_at)
    if backfill_id not in found:
        raise InputError(f'There is no backfill "{backfill_id}". {did_you_mean(backfill_id, [*found, "last"])}')
    return found[backfill_id]
