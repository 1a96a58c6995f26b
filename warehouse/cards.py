"""Model cards as the warehouse sees them: stored JSON with a format version."""

import glob
import json
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import Any

import pyarrow as pa

from mathtag.core import records
from mathtag.core.checksums import is_intact
from mathtag.core.errors import InputError, MathtagError, first_line
from mathtag.core.project import Project, check_format
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.upgrade import upgraded_card

CARD = "card.json"
# A student's id is its teacher's, then one of these, by whether it asks the teacher, then a digest of its weights.
_STUDENT = {True: "-fast-", False: "-fast-alone-"}
_DIGITS = 6


def damaged_model(folder: Path, error: Exception) -> MathtagError:
    again = "give the command again" if teacher_of(folder.name) else "train again (`mathtag train`)"
    return MathtagError(
        f"The model in {folder} is missing or damaged: {first_line(error)}\n"
        f"Restore it from a backup, or delete the folder and {again}."
    )


def read_card(folder: Path) -> dict[str, Any]:
    try:
        card: dict[str, Any] = json.loads((folder / CARD).read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise damaged_model(folder, error) from error
    check_format(card.get("format_version"), folder / CARD)
    if not is_intact(folder / CARD):
        raise damaged_model(folder, ValueError(f"{CARD} is not as it was written"))
    return upgraded_card(card)


def student_id(teacher_id: str, asks_teacher: bool, weights: str) -> str:
    return f"{teacher_id}{_STUDENT[asks_teacher]}{weights[:_DIGITS]}"


def teacher_of(model_id: str) -> str | None:
    """None for a model that is no student."""
    return model_id.rpartition(_STUDENT[True])[0] or None


def students_of(teacher: Path, asks_teacher: bool) -> list[Path]:
    pattern = student_id(glob.escape(teacher.name), asks_teacher, "?" * _DIGITS)
    return sorted(teacher.parent.glob(f"{pattern}/"))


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
