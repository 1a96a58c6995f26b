"""Model cards as the warehouse sees them: stored JSON with a format version."""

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


def standing_of(manifest: Manifest, model_id: str) -> str:
    if teacher_of(model_id):
        return "student"
    if model_id == manifest.model_id:
        return "held" if manifest.held else "current"
    if model_id in manifest.replaced:
        return "replaced"
    outcome = next((one.outcome for one in manifest.trainings if one.model_id == model_id), "promoted")
    return "starter" if model_id.startswith("starter") else "rolled_back" if outcome == "promoted" else outcome


def readable_card(folder: Path) -> dict[str, Any] | None:
    """None for a model that is missing or damaged. One of a newer format is still refused."""
    try:
        return read_card(folder)
    except InputError:
        raise
    except MathtagError:
        return None


def models_table(project: Project, manifest: Manifest, needed: Collection[str | None] = ()) -> pa.Table:
    """A row for each model that can be read. A `needed` one that cannot is an error."""
    rows = []
    for model_id in manifest.models:
        if card := (read_card if model_id in needed else readable_card)(project.models / model_id):
            facts = {"created_at": datetime.fromisoformat(card["created_at"]), "card": json.dumps(card)}
            facts |= {"is_current": model_id == manifest.model_id, "standing": standing_of(manifest, model_id)}
            rows.append(card["recipe"] | facts | {"model_id": model_id, "teacher_id": teacher_of(model_id)})
    return pa.Table.from_pylist(rows, records.MODELS)
