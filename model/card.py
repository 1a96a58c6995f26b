"""A model's card: the JSON file that says what it is and how it was made."""

import glob
import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from mathtag.core.checksums import is_intact
from mathtag.core.errors import MathtagError, first_line
from mathtag.core.framework import Framework
from mathtag.core.starter import common_core
from mathtag.core.version import check_format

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


def distilled_id(teacher_id: str, asks_teacher: bool, weights: str) -> str:
    return f"{teacher_id}{_STUDENT[asks_teacher]}{weights[:_DIGITS]}"


def teacher_of(model_id: str) -> str | None:
    """None for a model that is no student."""
    return model_id.rpartition(_STUDENT[True])[0] or None


def distilled_from(teacher: Path, asks_teacher: bool) -> list[Path]:
    pattern = distilled_id(glob.escape(teacher.name), asks_teacher, "?" * _DIGITS)
    return sorted(teacher.parent.glob(f"{pattern}/"))


# In a model's folder: the families of the texts that it was fine-tuned on.
TRAINED_ON = "trained-on.parquet"


def read_card(folder: Path) -> dict[str, Any]:
    try:
        card: dict[str, Any] = json.loads((folder / CARD).read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise damaged_model(folder, error) from error
    check_format(card.get("format_version"), folder / CARD)
    if not is_intact(folder / CARD):
        raise damaged_model(folder, ValueError(f"{CARD} is not as it was written"))
    return card


def write_framework(folder: Path, framework: Framework) -> None:
    (folder / "framework.json").write_bytes(TypeAdapter(Framework).dump_json(framework))


def read_framework(folder: Path) -> Framework:
    """A folder that names none is of Common Core."""
    path = folder / "framework.json"
    return TypeAdapter(Framework).validate_json(path.read_bytes()) if path.exists() else common_core()
