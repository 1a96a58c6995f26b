"""A distilled model's folder, and when it hands a text over to its full model."""

import shutil
from pathlib import Path
from typing import Any, Literal

from mathtag.core.files import digest, file_digest, remove, sync_and_rename
from mathtag.core.version import VERSION
from mathtag.model.card import TRAINED_ON, base_id, distilled_id, finish_folder
from mathtag.model.classifier import Classifier
from mathtag.model.encoders.static_encoder import FILE
from mathtag.model.model import Model

# The default profile hands over enough to keep the full model's accuracy, the fast one little, or else nothing.
Handover = Literal["fast-cascade", "fast", "fast-alone"]
HANDOVERS: tuple[Handover, ...] = ("fast-cascade", "fast", "fast-alone")
# By kind, the full model is asked when the first probability leads the second by less than this.
FAST_MARGINS = {"description": 0.08, "problem": 0.06}
# Measured on public texts by `benchmarks/cascade.py`. A project with enough held-out texts measures its own.
CASCADE_MARGINS = {"title": 0.03, "description": 0.1, "problem": 0.1}


def margins_for(handover: Handover, card: dict[str, Any]) -> dict[str, float]:
    if handover == "fast-cascade":
        held_out = (pair for report in card["classifiers"].values() for pair in report["held_out"].items())
        return CASCADE_MARGINS | {kind: measured["margin"] for kind, measured in held_out if "margin" in measured}
    return FAST_MARGINS if handover == "fast" else {}


def write_distilled(full: Model, classifiers: dict[str, Classifier], facts: dict[str, Any], handover: Handover) -> Path:
    """Write a whole distilled model beside the full one, or nothing, and return its folder. The caller holds a lock."""
    temporary = full.folder.with_name(".distilling")  # a run would clear away the usual temporary name
    remove(temporary)
    for name, classifier in classifiers.items():
        classifier.save(temporary / name)
    weights_digest = digest(*(file_digest(temporary / name / FILE) for name in classifiers))
    folder = full.folder.with_name(distilled_id(full.folder.name, handover, weights_digest))
    card = {
        "model_id": folder.name,
        "teacher_id": full.folder.name,
        "base_id": base_id(full.card),
        "versions": {"mathtag": VERSION},
        "recipe": full.card["recipe"],
        "labeled_rows": full.card.get("labeled_rows", 0),
        "cleaning": full.cleaning.model_dump(),
        "sources": [],
        "handover": handover,
        "doubt_margins": margins_for(handover, facts),
    }
    if (full.folder / TRAINED_ON).exists():  # the starter model, which is never evaluated, has none
        shutil.copyfile(full.folder / TRAINED_ON, temporary / TRAINED_ON)
    finish_folder(temporary, card | facts, full.framework)
    remove(folder)  # a damaged one, or one with these weights and an outdated card
    sync_and_rename(temporary, folder)
    return folder
