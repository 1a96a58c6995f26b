"""The files that describe a model: its card, which says how it was made, and its framework."""

import glob
import json
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from mathtag.core.checksums import is_intact, record_checksums
from mathtag.core.errors import MathtagError, first_line
from mathtag.core.files import write_json
from mathtag.core.framework import Framework
from mathtag.core.starter import common_core
from mathtag.core.version import FORMAT_VERSION, check_format
from mathtag.model.card_text import readme

CARD = "card.json"
FRAMEWORK = "framework.json"
# The folder in which an exported distilled model has the full model that it asks.
FULL_MODEL = "full"
# Lists the template families of the texts that the model was fine-tuned on.
TRAINED_ON = "trained-on.parquet"


def damaged_model(folder: Path, error: Exception) -> MathtagError:
    again = "give the command again" if teacher_of(folder.name) else "train again (`mathtag train`)"
    return MathtagError(
        f"The model in {folder} is missing or damaged: {first_line(error)}\n"
        f"Restore it from a backup, or delete the folder and {again}."
    )


def distilled_id(full_id: str, handover: str, weights_digest: str) -> str:
    return f"{full_id}-{handover}-{weights_digest[:6]}"


def teacher_of(model_id: str) -> str | None:
    """The id of the full model that this one was distilled from, or None if this is a full model."""
    return model_id.rpartition("-fast-")[0] or None


def base_id(card: dict[str, Any]) -> str:
    """The id of the trained model that this one is, or has been corrected or distilled from."""
    return card.get("base_id") or card.get("teacher_id") or card["model_id"]


def distilled_from(full: Path, handover: str) -> list[Path]:
    """The folders of the models that were distilled from the one in the folder `full`."""
    return sorted(full.parent.glob(distilled_id(glob.escape(full.name), handover, "??????") + "/"))


def finish_folder(folder: Path, facts: dict[str, Any], framework: Framework) -> None:
    """Add a card with these facts, its readable summary, the framework and checksums to a model's folder."""
    card = {"format_version": FORMAT_VERSION, "created_at": datetime.now(UTC).isoformat(), **facts}
    card |= {"framework": framework.name, "framework_fingerprint": framework.fingerprint}
    write_json(folder / CARD, card)
    (folder / "README.md").write_text(readme(card, framework), encoding="utf-8")
    (folder / FRAMEWORK).write_bytes(TypeAdapter(Framework).dump_json(framework))
    record_checksums(folder)


def read_card(folder: Path) -> dict[str, Any]:
    try:
        card: dict[str, Any] = json.loads((folder / CARD).read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise damaged_model(folder, error) from error
    check_format(card.get("format_version"), folder / CARD)
    if not is_intact(folder / CARD):
        raise damaged_model(folder, ValueError(f"{CARD} is not as it was written"))
    return card


@lru_cache(maxsize=4)
def _framework_in(stored: bytes) -> Framework:
    return TypeAdapter(Framework).validate_json(stored)


def read_framework(folder: Path) -> Framework:
    """A folder without a framework dates from when all models were for Common Core."""
    path = folder / FRAMEWORK
    return _framework_in(path.read_bytes()) if path.exists() else common_core()
