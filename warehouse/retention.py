"""Removing what nothing needs any more. Splits, reviews, LLM answers, experiments, ratings and runs always stay."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from mathtag.core import progress
from mathtag.core.errors import MathtagError, first_line
from mathtag.core.files import remove
from mathtag.model.card import teacher_of
from mathtag.warehouse.backfill_jobs import AREAS, unfinished_jobs
from mathtag.warehouse.cards import readable_card
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, SourceState

# The lake's folders whose files go once the manifest has stopped naming them.
_FOLDERS = (
    *("raw", "cleaned", "items", "rejects", "work", "predictions", "history"),
    *("decisions", "opinions", "versions", "corpora", "taxonomy", "evaluations", "findings", "answers"),
)
# Longer than the longest wait before a failed training is tried again.
_CHECKPOINT_DAYS = 40


def without_old_records(lake: Lake, draft: Manifest) -> Manifest:
    """The draft without the history and the models that are older than `[retention]` keeps."""
    retention = lake.project.settings.retention
    if retention.history_days is not None:
        draft = draft.but(sources=[_recent(source, _ago(retention.history_days)) for source in draft.sources])
    needed = _needed_models(lake, draft)
    kept = [model_id for model_id in draft.models if not _is_past(lake, model_id, needed)]
    return draft.but(
        models=kept,
        replaced=[model_id for model_id in draft.replaced if model_id in kept],
        evaluations={model_id: name for model_id, name in draft.evaluations.items() if model_id in kept},
        predictions={model_id: names for model_id, names in draft.predictions.items() if model_id in kept},
    )


def _ago(days: float) -> datetime:
    return datetime.now(UTC) - timedelta(days=days)


def _recent(source: SourceState, cutoff: datetime) -> SourceState:
    old = [changes for changes in source.history if changes.at < cutoff]
    return source.but(history=source.history[len(old) :], history_from=old[-1].at) if old else source


def _needed_models(lake: Lake, manifest: Manifest) -> set[str | None]:
    """The models with labels in the tables or under way, the one for a rollback, and one that awaits a decision."""
    awaiting = [last.model_id for last in manifest.trainings[-1:] if last.outcome == "undecided"]
    under_way = [job.part.model_id for job in unfinished_jobs(lake)]
    return {*manifest.labeling_models, *manifest.replaced[-1:], *awaiting, *under_way, *map(teacher_of, under_way)}


def _is_past(lake: Lake, model_id: str, needed: set[str | None]) -> bool:
    """A distilled model goes as soon as its full model is not needed, since it can be made again."""
    days = lake.project.settings.retention.model_days
    if model_id in needed:
        return False
    if teacher_of(model_id):
        return teacher_of(model_id) not in needed
    if days is None:
        return False
    card = readable_card(lake.project.models / model_id)
    return card is not None and datetime.fromisoformat(card["created_at"]) < _ago(days)


def prune(lake: Lake) -> None:
    """Delete what is no longer needed. The caller holds the writer's lock. A failure is only a warning."""
    try:
        for path in list(_unneeded(lake)):
            remove(path)
    except (OSError, MathtagError) as error:
        progress.note(f"Warning: old files could not be removed: {first_line(error)}")


def _unneeded(lake: Lake) -> Iterator[Path]:
    manifest = lake.manifest()
    jobs = unfinished_jobs(lake)
    needed = set(map(lake.path, manifest.names().union(*(job.part.names() for job in jobs))))
    areas = {lake.root, *lake.path(AREAS).glob("*/")} - {lake.path(job.area) for job in jobs}

    def older(path: Path, days: float) -> bool:
        return path.stat().st_mtime <= time.time() - days * 24 * 60 * 60

    for area in areas:
        for path in (path for folder in _FOLDERS for path in (area / folder).glob("[!.]*")):
            if path not in needed and older(path, lake.project.settings.retention.shard_days):
                yield path
        if area != lake.root and older(area, 1) and not any(map(Path.is_file, area.rglob("*"))):
            yield area
    yield from (path for path in lake.path(CHECKPOINTS).glob("*") if older(path, _CHECKPOINT_DAYS))
    models = _needed_models(lake, manifest)
    for folder in lake.project.models.glob("[!.]*/"):
        if folder.name not in manifest.models and _is_past(lake, folder.name, models):
            yield folder


CHECKPOINTS = "checkpoints"
