"""Writing a distilled model's folder."""

import shutil
from pathlib import Path
from typing import Any

from mathtag.core.files import digest, file_digest, remove, sync_and_rename
from mathtag.core.version import VERSION
from mathtag.model.card import TRAINED_ON, base_id, distilled_id, finish_folder
from mathtag.model.classifier import Classifier
from mathtag.model.encoders.static_encoder import FILE
from mathtag.model.handover import BOUNDS, Handover
from mathtag.model.model import Model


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
        "doubt_bounds": BOUNDS[handover],
    }
    if (full.folder / TRAINED_ON).exists():  # the starter model, which is never evaluated, has none
        shutil.copyfile(full.folder / TRAINED_ON, temporary / TRAINED_ON)
    finish_folder(temporary, card | facts, full.framework)
    remove(folder)  # a damaged one, or one with these weights and an outdated card
    sync_and_rename(temporary, folder)
    return folder
