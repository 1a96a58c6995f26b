"""Model cards as the warehouse sees them: stored JSON with a format version."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

import pyarrow as pa

from mathtag.core import records
from mathtag.core.errors import MathtagError, first_line
from mathtag.core.project import Project, check_format
from mathtag.warehouse.manifest import Manifest

CARD = "card.json"


def damaged_model(folder: Path, error: Exception) -> MathtagError:
    return MathtagError(
        f"The model in {folder} is missing or damaged: {first_line(error)}\n"
        "Restore it from a backup, or delete the folder and train again (`mathtag train`)."
    )


def read_card(folder: Path) -> dict[str, Any]:
    try:
        card: dict[str, Any] = json.loads((folder / CARD).read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise damaged_model(folder, error) from error
    check_format(card.get("format_version"), folder / CARD)
    return card


def standing_of(manifest: Manifest, model_id: str) -> str:
    if model_id == manifest.model_id:
        return "held" if manifest.held else "current"
    if model_id in manifest.replaced:
        return "replaced"
    outcome = next((one.outcome for one in manifest.trainings if one.model_id == model_id), "promoted")
    return "starter" if model_id.startswith("starter") else "rolled_back" if outcome == "promoted" else outcome


def models_table(project: Project, manifest: Manifest) -> pa.Table:
    """A row for each model, but for those out of use whose folder has been deleted."""
    rows = []
    for model_id in manifest.models:
        if model_id in manifest.labeling_models or (project.models / model_id).exists():
            card = read_card(project.models / model_id)
            facts = {"created_at": datetime.fromisoformat(card["created_at"]), "card": json.dumps(card)}
            facts |= {"is_current": model_id == manifest.model_id, "standing": standing_of(manifest, model_id)}
            rows.append(card["recipe"] | facts | {"model_id": model_id})
    return pa.Table.from_pylist(rows, records.MODELS)
