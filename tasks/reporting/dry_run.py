"""Counting the work of a run or a backfill. What that takes is written to a temporary folder, not to the project."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

from mathtag.core import progress, records
from mathtag.core.project import Project
from mathtag.core.records import Profile
from mathtag.tasks.answers.source import unmeasured
from mathtag.tasks.backfill.planning import (
    backfill_id_of,
    check_name,
    existing_model,
    find_archive,
    is_outdated,
    known_predictions,
    uncut_tables,
)
from mathtag.tasks.corpora.splits import assign_splits
from mathtag.tasks.ingest.answers import answer_overlap
from mathtag.tasks.ingest.cleaning import clean_shard
from mathtag.tasks.ingest.guards import overlap
from mathtag.tasks.ingest.inputs import Inputs
from mathtag.tasks.ingest.refresh import (
    check_has_sources,
    check_not_renamed,
    check_sources,
    refresh_source,
    retired_sources,
)
from mathtag.tasks.ingest.storing import api_listings, store_tables
from mathtag.tasks.labeling.shards import LABELER_VERSION, unpublished
from mathtag.tasks.taxonomy.places import check_taxonomy_files
from mathtag.tasks.training.policy import reason_to_train
from mathtag.warehouse.backfill_jobs import unfinished_jobs
from mathtag.warehouse.database import fetch
from mathtag.warehouse.decisions import resolved
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Answers, Manifest, SourceState
from mathtag.warehouse.publish import check_before_replacing


@contextmanager
def _trial_lake(project: Project) -> Iterator[Lake]:
    with TemporaryDirectory(prefix="mathtag-") as folder:
        yield Lake(project, folder)


def _clean_all(lake: Lake, shards: list[str]) -> list[str]:
    with progress.bar("Cleaning", lake.count(shards), "rows") as advance:
        return [clean_shard(lake, shard, advance) for shard in shards]


def _texts(lake: Lake, rows: list[str], known: list[str]) -> int:
    """How many distinct texts among the rows have no known prediction."""
    with lake.session() as connection:
        lake.expose(connection, "cleaned", rows, records.CLEANED)
        lake.expose(connection, "known", known, records.PREDICTIONS)
        query = "select count(distinct content_key) as texts from cleaned anti join known using (content_key)"
        return fetch(connection, query)[0]["texts"]


def plan_run(project: Project, accepted: Collection[str]) -> dict[str, Any]:
    """YouTube is not asked, since that would spend quota, nor is the standards site."""
    with _trial_lake(project) as lake:
        last = lake.manifest()
        check_has_sources(project, last)
        check_sources(project, last, accepted)
        check_before_replacing(lake)
        check_taxonomy_files(project)
        sources, unasked = [], []
        for source in project.settings.sources:
            old = last.source(source.name)
            if api_listings(project, source):
                unasked.append(source.name)
                sources += [old.but(status="complete", message=None)] if old else []
            else:
                sources.append(refresh_source(lake, source, old, source.name in accepted, _clean_all))
        draft = assign_splits(lake, resolved(lake, last.but(sources=sources + retired_sources(project, last))))
        check_not_renamed(lake, last, draft, accepted)
        reason = reason_to_train(lake, draft)
        return {
            "project": str(project.root),
            "dry_run": True,
            "sources": [_source_work(lake, last.source(source.name), source) for source in draft.sources],
            "not_fetched": unasked,
            "answers_to_score": sum(_unscored(lake, source.answers) for source in draft.sources if source.answers),
            "reason_to_train": reason,
            "texts_to_label": sum(_unlabeled(lake, draft, profile) for profile in draft.profiles),
            "makes_student": "fast" in draft.profiles and not existing_model(lake, draft, "fast"),
            "texts_if_promoted": sum(_texts(lake, draft.items_of(one), []) for one in draft.profiles)
            if reason and last.model_id
            else None,
        }


def _unlabeled(lake: Lake, draft: Manifest, profile: Profile) -> int:
    model_id = existing_model(lake, draft, profile)
    known = draft.predictions.get(model_id or "", []) if draft.labeler_version == LABELER_VERSION else []
    if model_id:
        known = known + unpublished(Lake(lake.project), model_id, known)[1]
    return _texts(lake, draft.items_of(profile), known)


def _unscored(lake: Lake, answers: Answers) -> int:
    return lake.count(filter(None, [unmeasured(lake, answers)]))


def _source_work(lake: Lake, old: SourceState | None, source: SourceState) -> dict[str, Any]:
    counts = (
        answer_overlap(lake, old.answers if old else None, source.answers)
        if source.answers
        else overlap(lake, old, source)
    )
    return source.model_dump(include={"status", "message", "rows_read"}) | {
        "source": source.name,
        "items": counts["new_items"],
        "added": counts["new_items"] - counts["same_ids"],
        "edited": counts["edited"],
        "removed": counts["old_items"] - counts["same_ids"],
        "rejects": lake.count(source.rejects),
    }


def plan_backfill(
    project: Project, name: str, inputs: Inputs, limit: int | None, profile: Profile | None
) -> dict[str, Any]:
    with _trial_lake(project) as lake:
        manifest, backfill_id = lake.manifest(), backfill_id_of(name, inputs, limit)
        check_name(lake, manifest, name)
        job = next((job for job in unfinished_jobs(lake) if job.job_id == backfill_id), None)
        profile = profile or (job.part.profile if job else project.settings.label.profile)
        job = job if job and job.part.profile == profile else None
        model_id = job.part.model_id if job else existing_model(lake, manifest, profile)
        known = known_predictions(lake, manifest, model_id) if model_id else []
        if job:
            known += unpublished(job.lake(lake), job.part.model_id, job.part.predictions)[1]
        cleaned = _clean_all(lake, list(store_tables(lake, uncut_tables(inputs, limit), name)))
        with lake.session() as connection:
            lake.expose(connection, "cleaned", cleaned, records.CLEANED)
            [counts] = fetch(connection, "select count(*) as rows_read, count(reason) as unusable from cleaned")
        facts = {
            "dry_run": True,
            "source": name,
            "backfill_id": backfill_id,
            "model_id": model_id,
            "profile": profile,
            "resumes": bool(job),
        }
        return facts | counts | {"texts_to_label": _texts(lake, cleaned, known)}


def plan_relabeling(project: Project, name: str, profile: Profile | None) -> dict[str, Any]:
    """The texts are counted as they were last cleaned."""
    with _trial_lake(project) as lake:
        manifest = lake.manifest()
        archive = find_archive(manifest, name)
        rows = texts = 0
        for used in dict.fromkeys(profile or part.profile for part in archive.parts):
            parts = [part for part in archive.parts if (profile or part.profile) == used]
            model_id = existing_model(lake, manifest, used)
            if not manifest.model_id and parts[-1].profile == used:
                model_id = parts[-1].model_id
            parts = [part for part in parts if is_outdated(lake, archive, part, model_id)]
            known = known_predictions(lake, manifest, model_id) if model_id else []
            rows += sum(part.rows_read for part in parts)
            texts += _texts(lake, [name for part in parts for name in part.cleaned], known)
        facts = {"dry_run": True, "source": name, "model_id": model_id, "profile": used}
        return facts | {"texts_to_label": texts, "rows_read": rows}
