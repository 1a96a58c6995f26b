"""Learning from reviewers' decisions in the next run, without a training."""

from datetime import datetime
from typing import Any, NamedTuple

from mathtag import sql
from mathtag.core import progress, records
from mathtag.core.files import digest
from mathtag.core.words import counted
from mathtag.model.examples import Example
from mathtag.model.model import Model
from mathtag.model.parts.memory import MOST_ROWS
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.runs import new_id
from mathtag.warehouse.tables import lake_views


class Lesson(NamedTuple):
    """The decisions that a model is to remember."""

    rows: list[dict[str, Any]]
    key: str | None
    new: int
    """How many the model lacks, and at least 1 if it has any others."""


def lesson_for(lake: Lake, manifest: Manifest, card: dict[str, Any]) -> Lesson:
    rows = []
    # The memory reads the linear model's features, which the paper's preset does not have.
    if manifest.source_decisions and card["recipe"]["linear_blend"] and "all" in card["classifiers"]:
        with lake_views(lake, manifest) as connection:
            lake.expose(connection, "lake_decisions", manifest.source_decisions, records.DECISIONS)
            rows = fetch(connection, sql.read("review/teaching"), most=MOST_ROWS)
    key = digest(*rows) if rows else None
    if key == card.get("corrections_key"):
        return Lesson(rows, key, 0)
    corrected_at = datetime.fromisoformat(card["created_at"])
    new = sum("corrections" not in card or row["reviewed_at"] > corrected_at for row in rows)
    return Lesson(rows, key, max(1, new))


def is_due(lake: Lake, manifest: Manifest, lesson: Lesson) -> bool:
    """A corrected model labels every item again, so a large catalog waits for more decisions."""
    worth = lesson.new * lake.project.settings.retrain.items_per_decision
    return not manifest.held and worth >= max(1, lake.count(manifest.items))


def decisions_due(lake: Lake, manifest: Manifest) -> int:
    """How many new decisions the next run would learn from."""
    lesson = lesson_for(lake, manifest, read_card(lake.project.models / str(manifest.model_id)))
    return lesson.new if is_due(lake, manifest, lesson) else 0


def with_corrections(lake: Lake, draft: Manifest) -> Manifest:
    """If the current model lacks decisions, replace it by one that has them all."""
    folder = lake.project.models / str(draft.model_id)
    card = read_card(folder)
    lesson = lesson_for(lake, draft, card)
    if not is_due(lake, draft, lesson):
        return draft
    from mathtag.model.training.correct import correct_model  # noqa: PLC0415 - most runs have no new decisions

    progress.note(f"Learning from {counted(len(lesson.rows), 'decision')}.")
    rows = [Example(row["text"], row["kind"], tuple(row["codes"]), row["grade"], row["title"]) for row in lesson.rows]
    sources = sorted({*card.get("sources", []), *(row["source"] for row in lesson.rows)})
    facts = {"corrections_key": lesson.key, "sources": sources, "run_id": draft.run_id, "fingerprint": None}
    corrected = folder.with_name(new_id())
    correct_model(corrected, Model.load(folder, lake.project.settings.train.device), card | facts, rows)
    # A model that this run has trained never labels, so a rollback must not stop at it.
    replaced = draft.with_model(corrected.name)
    return replaced if draft.model_id == lake.manifest().model_id else replaced.but(replaced=draft.replaced)
