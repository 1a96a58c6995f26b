"""When a project's run trains a new model."""

from datetime import UTC, datetime, timedelta
from itertools import takewhile
from typing import Any

from mathtag import sql
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.tasks.training.consent import why_barred
from mathtag.warehouse.cards import read_card, readable_card
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.tables import content

# The wait doubles with each setback, up to this many times `retrain.backoff_days`.
LONGEST_BACKOFF = 16


def chosen_settings(project: Project) -> dict[str, Any]:
    return project.settings.train.model_dump(exclude_defaults=True, exclude={"device"})


def labeled_rows(lake: Lake, manifest: Manifest) -> int:
    """How many items have a reference label that a model may learn from."""
    with content(lake, manifest, as_learned=True) as connection:
        labeled = "from lake_items inner join lake_sides using (source, item_id) where len(reference_codes) > 0"
        connection.execute(f"create temp view items as {labeled}; create temp view sources as from lake_sources")
        return fetch(connection, sql.read("lake/labeled_rows"))[0]["labeled_rows"]


def backing_off_until(project: Project, manifest: Manifest) -> datetime | None:
    """After trainings with today's settings whose models were not promoted."""
    settings, promoted = chosen_settings(project), {manifest.model_id, *manifest.replaced}
    setbacks = list(
        takewhile(
            lambda one: (
                one.settings == settings and one.outcome != "promoted" and one.model_id not in promoted - {None}
            ),
            reversed(manifest.trainings),
        )
    )
    if not setbacks:
        return None
    days = project.settings.retrain.backoff_days * min(2 ** (len(setbacks) - 1), LONGEST_BACKOFF)
    until = setbacks[0].at + timedelta(days=days)
    return until if until > datetime.now(UTC) else None


def has_usable_model(project: Project, manifest: Manifest) -> bool:
    """Whether the current model may go on labeling, should a new one fail."""
    card = manifest.model_id and readable_card(project.models / manifest.model_id)
    return bool(card and not why_barred(project, manifest, card))


def reason_to_train(lake: Lake, manifest: Manifest) -> str | None:
    if not manifest.model_id:
        return None if manifest.has_only_answers else "there is no model yet"
    project, policy = lake.project, lake.project.settings.retrain
    card, settings = read_card(project.models / manifest.model_id), chosen_settings(project)
    if barred := why_barred(project, manifest, card):
        return f"the model learned from {barred}"
    if manifest.held or backing_off_until(project, manifest):
        return None
    # A model that was trained and is not in use would only come out the same again.
    latest = next((one for one in reversed(manifest.trainings) if one.model_id), None)
    tried = latest if latest and latest.settings == settings else None
    if card.get("settings") != settings and not tried:
        return "the [train] settings have changed"
    if tried and tried.content == content_digest(manifest):
        return None
    if policy.new_labels and (new := labeled_rows(lake, manifest) - card.get("labeled_rows", 0)) >= policy.new_labels:
        return f"there are {new:,} new labeled items"
    age = datetime.now(UTC) - datetime.fromisoformat(card["created_at"])
    if policy.max_age_days is not None and age >= timedelta(days=policy.max_age_days):
        return f"the model is {age.days} days old"
    return None


def content_digest(manifest: Manifest) -> str:
    """Of the rows that a model trained now would learn from."""
    learned = manifest.but(sources=[source for source in manifest.sources if source.train])
    return digest(manifest.taxonomy, *learned.items, *learned.source_decisions)
