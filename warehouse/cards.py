"""The cards of a project's models, and the `models` table."""

import json
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import Any

import pyarrow as pa

from mathtag.core import records
from mathtag.core.errors import InputError, MathtagError
from mathtag.core.project import Project
from mathtag.model import card as stored_card
from mathtag.model.card import teacher_of
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.upgrade import upgraded_card


def read_card(folder: Path) -> dict[str, Any]:
    """A model's card in today's format."""
    return upgraded_card(stored_card.read_card(folder))


def _standing(manifest: Manifest, model_id: str) -> str:
    if teacher_of(model_id):
        return "student"
    if model_id == manifest.model_id:
        return "held" if manifest.held else "current"
    if model_id in manifest.replaced:
        return "replaced"
    if model_id.startswith("starter"):
        return "starter"
    outcome = next((training.outcome for training in manifest.trainings if training.model_id == model_id), "promoted")
    return "rolled_back" if outcome == "promoted" else outcome


def readable_card(folder: Path) -> dict[str, Any] | None:
    """A model's card, or None if it is missing or damaged. A newer format is still refused."""
    try:
        return read_card(folder)
    except InputError:
        raise
    except MathtagError:
        return None


def models_table(project: Project, manifest: Manifest, needed: Collection[str | None] = ()) -> pa.Table:
    """A row for each model whose card can be read. It is an error if that of a `needed` model cannot."""
    rows = []
    for model_id in manifest.models:
        folder = project.models / model_id
        card = read_card(folder) if model_id in needed else readable_card(folder)
        if card:
            row = {
                "model_id": model_id,
                "created_at": datetime.fromisoformat(card["created_at"]),
                "is_current": model_id == manifest.model_id,
                "card": json.dumps(card),
                "standing": _standing(manifest, model_id),
                "teacher_id": teacher_of(model_id),
            }
            rows.append(card["recipe"] | row)
    return pa.Table.from_pylist(rows, records.MODELS)
