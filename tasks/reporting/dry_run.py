"""Counting the work that a run or a backfill would do. Its files go to a temporary folder, not to the project."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from tempfile import TemporaryDirectory
from typing import Any

from mathtag.core import progress, records
from mathtag.core.errors import Transient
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
    profile_for,
    uncut_tables,
)
from mathtag.tasks.corpora.splits import assign_splits
from mathtag.tasks.frameworks.reading import framework_of
from mathtag.tasks.ingest.answers import answer_overlap
from mathtag.tasks.ingest.cleaning import clean_shard
from mathtag.tasks.ingest.guards import overlap
from mathtag.tasks.ingest.inputs import Inputs
from mathtag.tasks.ingest.refresh import (
    check_has_sources,
    check_not_renamed,
    check_sources,
    last_good,
    refresh_source,
    retired_sources,
)
from mathtag.tasks.ingest.storing import api_listings, store_tables
from mathtag.tasks.labeling.shards import LABELER_VERSION, unpublished, with_profiles_for_size
from mathtag.tasks.second_opinion.asking import may_ask
from mathtag.tasks.second_opinion.questions import questions_of
from mathtag.tasks.taxonomy.places import check_taxonomy_files
from mathtag.tasks.training.corrections import decisions_due
from mathtag.tasks.training.policy import reason_to_train
from mathtag.warehouse.backfill_jobs import unfinished_jobs
from mathtag.warehouse.database import fetch
from mathtag.warehouse.decisions import with_current_decisions
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import PART_SPAN, Archive, Manifest, Part, SourceState
from mathtag.warehouse.opinions import with_stored_answers
from mathtag.warehouse.publish import check_before_replacing


def plan_run(project: Project, accepted: Collection[str]) -> dict[str, Any]:
    """Count a run's work. It calls neither YouTube, which would spend quota, nor the standards site."""
    with _trial_lake(project) as lake:
        last = lake.manifest()
        check_has_sources(project, last)
        check_sources(project, last, accepted)
        check_before_replacing(lake)
        check_taxonomy_files(project)
        not_fetched = [source.name for source in project.settings.sources if api_listings(project, source)]
        sources = []
        for source in project.settings.sources:
            old = last.source(source.name)
            if source.name not in not_fetched:
                try:
                    sources.append(refresh_source(lake, source, old, source.name in accepted, _clean_all))
                except Transient as error:
                    sources.append(last_good(lake, source, old, error))
            elif old:
                sources.append(old.but(status="complete", message=None))
        draft = last.but(sources=sources + retired_sources(project, last))
        draft = with_profiles_for_size(lake, last, draft)
        draft = draft.but(framework_fingerprint=framework_of(project).fingerprint)
        draft = assign_splits(lake, with_current_decisions(lake, draft))
        check_not_renamed(lake, last, draft, accepted)
        draft = with_stored_answers(lake, draft)
        reason = reason_to_train(lake, draft)
        to_learn = 0 if reason or not draft.model_id else decisions_due(lake, draft)
        draft = draft.but(predictions={}) if to_learn else draft
        keeps_labels = draft.labeler_version == LABELER_VERSION and not reason
        answers = [unmeasured(lake, source.answers) for source in draft.sources if source.answers]
        all_texts = (_new_texts(lake, draft.items_of(profile), []) for profile in draft.profiles)
        return {
            "project": str(project.root),
            "dry_run": True,
            "sources": [_source_changes(lake, last.source(source.name), source) for source in draft.sources],
            "not_fetched": not_fetched,
            "answers_to_score": lake.count(filter(None, answers)),
            "reason_to_train": reason,
            "decisions_to_learn": to_learn,
            "texts_to_label": sum(_unlabeled(lake, draft, profile) for profile in draft.profiles),
            "makes_student": any(not existing_model(lake, draft, one) for one in {*draft.profiles} - {"accurate"}),
            "second_opinion": _asking(lake, draft if keeps_labels else draft.but(predictions={}), draft.sources),
            "texts_if_promoted": sum(all_texts) if reason and last.model_id else None,
        }


def _asking(lake: Lake, draft: Manifest, sources: Sequence[SourceState]) -> dict[str, Any] | None:
    return questions_of(lake, draft, sources).estimate() if may_ask(lake) else None


def _asking_about_archive(lake: Lake, archive: Archive, second_opinion: bool | None) -> dict[str, Any] | None:
    archive = archive if second_opinion is None else archive.but(second_opinion=second_opinion)
    return _asking(lake, lake.manifest().but(archives=[archive]), [archive])


def _unlabeled(lake: Lake, draft: Manifest, profile: Profile) -> int:
    model_id = existing_model(lake, draft, profile)
    known = draft.predictions.get(model_id or "", []) if draft.labeler_version == LABELER_VERSION else []
    if model_id:
        known = known + unpublished(Lake(lake.project), model_id, known)[1]
    return _new_texts(lake, draft.items_of(profile), known)


def _source_changes(lake: Lake, old: SourceState | None, new: SourceState) -> dict[str, Any]:
    old_answers = old.answers if old else None
    counts = answer_overlap(lake, old_answers, new.answers) if new.answers else overlap(lake, old, new)
    return new.model_dump(include={"status", "message", "rows_read"}) | {
        "source": new.name,
        "items": counts["new_items"],
        "added": counts["new_items"] - counts["same_ids"],
        "edited": counts["edited"],
        "removed": counts["old_items"] - counts["same_ids"],
        "rejects": lake.count(new.rejects),
    }


def plan_backfill(
    project: Project, name: str, inputs: Inputs, limit: int | None, profile: Profile | None, second_opinion: bool | None
) -> dict[str, Any]:
    with _trial_lake(project) as lake:
        manifest = lake.manifest()
        check_name(lake, manifest, name)
        backfill_id = backfill_id_of(name, inputs, limit)
        resumable = [job for job in unfinished_jobs(lake) if profile in (None, job.part.profile)]
        job = next((job for job in resumable if job.job_id == backfill_id), None)
        profile = job.part.profile if job else profile_for(lake, manifest, profile, inputs, limit)
        model_id = job.part.model_id if job else existing_model(lake, manifest, profile)
        known = known_predictions(lake, manifest, model_id) if model_id else []
        if job:
            known += unpublished(job.lake(lake), job.part.model_id, job.part.predictions)[1]
        offset = max((part.offset for part in manifest.parts), default=0) + PART_SPAN
        cleaned = _clean_all(lake, list(store_tables(lake, uncut_tables(inputs, limit), name, offset)))
        with lake.session() as connection:
            lake.expose(connection, "cleaned", cleaned, records.CLEANED)
            [counts] = fetch(connection, "select count(*) as rows_read, count(reason) as unusable from cleaned")
        plan: dict[str, Any] = {"dry_run": True, "source": name, "backfill_id": backfill_id}
        plan |= {"model_id": model_id, "profile": profile}
        new = {"backfill_id": backfill_id, "path": "", "started_at": datetime.now(UTC), "offset": offset}
        part = Part.model_validate(new | {"model_id": model_id or "", "predictions": known})
        archive = manifest.archive(name) or Archive(name=name, path=None, train=False)
        archive = archive.but(parts=[*archive.parts, part], items=[*archive.items, *cleaned])
        plan["second_opinion"] = _asking_about_archive(lake, archive, second_opinion)
        return plan | counts | {"resumes": bool(job), "texts_to_label": _new_texts(lake, cleaned, known)}


def plan_relabeling(
    project: Project, name: str, profile: Profile | None, second_opinion: bool | None
) -> dict[str, Any]:
    """Count the work of relabeling an archive. Its texts are counted as they were last cleaned."""
    with _trial_lake(project) as lake:
        manifest = lake.manifest()
        archive = relabeled = find_archive(manifest, name)
        plan: dict[str, Any] = {"dry_run": True, "source": name, "texts_to_label": 0, "rows_read": 0}
        for new_profile in dict.fromkeys(profile or part.profile for part in archive.parts):
            parts = [part for part in archive.parts if profile or part.profile == new_profile]
            model_id = existing_model(lake, manifest, new_profile)
            if not manifest.model_id and parts[-1].profile == new_profile:
                model_id = parts[-1].model_id  # the project's copy of the starter model
            outdated = [part for part in parts if is_outdated(lake, archive, part, model_id)]
            known = known_predictions(lake, manifest, model_id) if model_id else []
            plan["rows_read"] += sum(part.rows_read for part in outdated)
            plan["texts_to_label"] += _new_texts(lake, [shard for part in outdated for shard in part.cleaned], known)
            plan |= {"model_id": model_id, "profile": new_profile}
            anew = {part.backfill_id: part.but(model_id=model_id or "", predictions=known) for part in outdated}
            relabeled = relabeled.but(parts=[anew.get(part.backfill_id, part) for part in relabeled.parts])
        return plan | {"second_opinion": _asking_about_archive(lake, relabeled, second_opinion)}


@contextmanager
def _trial_lake(project: Project) -> Iterator[Lake]:
    with TemporaryDirectory(prefix="mathtag-") as folder:
        yield Lake(project, folder)


def _clean_all(lake: Lake, shards: list[str]) -> list[str]:
    with progress.bar("Cleaning", lake.count(shards), "rows") as advance:
        return [clean_shard(lake, shard, advance) for shard in shards]


def _new_texts(lake: Lake, shards: list[str], known: list[str]) -> int:
    """How many distinct texts in the shards have no prediction in the `known` files."""
    with lake.session() as connection:
        lake.expose(connection, "cleaned", shards, records.CLEANED)
        lake.expose(connection, "known", known, records.PREDICTIONS)
        query = "select count(distinct content_key) as texts from cleaned anti join known using (content_key)"
        return fetch(connection, query)[0]["texts"]
