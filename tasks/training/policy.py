"""When a project's run trains a new model."""

from datetime import UTC, datetime, timedelta
from typing import Any

from mathtag import sql
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.tasks.training.consent import why_barred
from mathtag.warehouse.cards import read_card, readable_card
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.tables import lake_views

# The wait doubles with each training that is not promoted, up to this many times `retrain.backoff_days`.
LONGEST_BACKOFF = 16


def chosen_settings(project: Project) -> dict[str, Any]:
    """The `[train]` settings that the user has changed, and that change the model."""
    return project.settings.train.model_dump(exclude_defaults=True, exclude={"device"})


def labeled_rows(lake: Lake, manifest: Manifest) -> int:
    """How many items have a reference label that a model may learn from."""
    with lake_views(lake, manifest, with_reviews=True) as connection:
        labeled = "from lake_items inner join lake_item_splits using (source, item_id) where len(reference_codes) > 0"
        connection.execute(f"create temp view items as {labeled}; create temp view sources as from lake_sources")
        return fetch(connection, sql.read("lake/labeled_rows"))[0]["labeled_rows"]


def second_opinions(lake: Lake, manifest: Manifest) -> int:
    """How many accepted second opinions a model may learn from."""
    if not manifest.opinions:
        return 0
    with lake_views(lake, manifest, with_reviews=True) as connection:
        return fetch(connection, sql.read("opinions/teaching"))[0]["questions"]


def backing_off_until(project: Project, manifest: Manifest) -> datetime | None:
    """Until when runs train no model, since the last trainings with today's settings were not promoted."""
    settings = chosen_settings(project)
    promoted_later = {manifest.model_id, *manifest.replaced} - {None}
    setbacks = 0
    for training in reversed(manifest.trainings):
        if training.settings != settings or training.outcome == "promoted" or training.model_id in promoted_later:
            break
        setbacks += 1
    if not setbacks:
        return None
    days = project.settings.retrain.backoff_days * min(2 ** (setbacks - 1), LONGEST_BACKOFF)
    until = manifest.trainings[-1].at + timedelta(days=days)
    return until if until > datetime.now(UTC) else None


def has_usable_model(project: Project, manifest: Manifest) -> bool:
    """Whether the current model may go on labeling, should a new one fail."""
    card = manifest.model_id and readable_card(project.models / manifest.model_id)
    return bool(card and not why_barred(project, manifest, card))


def reason_to_train(lake: Lake, manifest: Manifest) -> str | None:
    """Why this run should train a model, or None if it should not."""
    if not manifest.model_id:
        return None if manifest.has_only_answers else "there is no model yet"
    project = lake.project
    card = read_card(project.models / manifest.model_id)
    barred = why_barred(project, manifest, card)
    if barred:
        return f"the model learned from {barred}"
    if manifest.held or backing_off_until(project, manifest):
        return None

    # The same settings on the same rows would only give the same model again.
    settings = chosen_settings(project)
    latest = next((training for training in reversed(manifest.trainings) if training.model_id), None)
    if latest and latest.settings == settings:
        if latest.content == content_digest(manifest):
            return None
    elif card.get("settings") != settings:
        return "the [train] settings have changed"

    policy = project.settings.retrain
    new_labels = labeled_rows(lake, manifest) - card.get("labeled_rows", 0)
    if 0 < policy.new_labels <= new_labels:
        return f"there are {new_labels:,} new labeled items"
    new_opinions = second_opinions(lake, manifest) - card.get("second_opinions", 0)
    if 0 < policy.new_labels <= new_labels + new_opinions:
        return f"there are {new_opinions:,} new second opinions"
    age = datetime.now(UTC) - datetime.fromisoformat(card.get("trained_at", card["created_at"]))
    if policy.max_age_days is not None and age >= timedelta(days=policy.max_age_days):
        return f"the model is {age.days} days old"
    return None


def content_digest(manifest: Manifest) -> str:
    """A digest of the rows that a model trained now would learn from."""
    learned = manifest.but(sources=[source for source in manifest.sources if source.train])
    return digest(manifest.taxonomy, *learned.items, *learned.source_decisions, *learned.teaching_opinions)
