"""A corrected model: a trained one, and a memory of reviewers' decisions. Its other files are the trained one's."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag.core.families import family_of
from mathtag.core.files import atomic, digest, remove, sync_and_rename
from mathtag.model.card import TRAINED_ON, base_id, distilled_id, finish_folder
from mathtag.model.classifier import LAYOUT, Classifier
from mathtag.model.examples import Example
from mathtag.model.handover import BOUNDS, Handover
from mathtag.model.model import Model
from mathtag.model.parts.memory import Memory
from mathtag.model.training.remember import memory_of, memory_weight

NAME = "corrections"


def correct_model(folder: Path, model: Model, card: dict[str, Any], rows: Sequence[Example]) -> None:
    """Write the model with these rows in place of any earlier corrections. `card` is its card, with the new facts."""
    classifier = _with_corrections(model.classifiers["title"], None, 0.0)
    if rows:
        classifier = _with_corrections(classifier, memory_of(classifier, rows), memory_weight(classifier, rows))
    facts = {"base_id": base_id(card), "trained_at": card.get("trained_at", card["created_at"]), NAME: len(rows)}
    families = {*pq.read_table(model.folder / TRAINED_ON)["family"].to_pylist(), *(family_of(row.text) for row in rows)}
    with atomic(folder) as temporary:
        _write(temporary / "all", model.folder / "all", classifier)
        pq.write_table(pa.table({"family": pa.array(sorted(families), pa.string())}), temporary / TRAINED_ON)
        finish_folder(temporary, _as_new(card, folder) | facts, model.framework)


def reuse_distilled(distilled: Model, full: Model, handover: Handover) -> Path:
    """A distilled model for a full model with the same base. It gets its corrections, as far as they go by wording."""
    classifiers = {
        name: distilled.classifiers[report["kinds"][0]] for name, report in distilled.card["classifiers"].items()
    }
    source = full.classifiers["title"]
    if distilled.card["teacher_id"] != full.model_id:
        memory = source.memories[NAME].of_wording_alone() if NAME in source.memories else None
        classifiers["all"] = _with_corrections(classifiers["all"], memory, source.blends["title"].corrections)
    folder = full.folder.with_name(distilled_id(full.folder.name, handover, digest(distilled.model_id)))
    facts = {"teacher_id": full.folder.name, "handover": handover, "doubt_bounds": BOUNDS[handover]}
    facts["sources"] = sorted({*distilled.card["sources"], *full.card.get("sources", [])})
    # Not under the usual temporary name, which a run would clear away.
    temporary = full.folder.with_name(".distilling")
    remove(temporary)
    for name, classifier in classifiers.items():
        _write(temporary / name, distilled.folder / name, classifier)
    if (full.folder / TRAINED_ON).exists():
        shutil.copyfile(full.folder / TRAINED_ON, temporary / TRAINED_ON)
    finish_folder(temporary, _as_new(distilled.card, folder) | facts, full.framework)
    remove(folder)
    sync_and_rename(temporary, folder)
    return folder


def _with_corrections(classifier: Classifier, memory: Memory | None, weight: float) -> Classifier:
    memories = {name: other for name, other in classifier.memories.items() if name != NAME}
    blends = {kind: blend._replace(corrections=weight) for kind, blend in classifier.blends.items()}
    return replace(classifier, memories=memories | ({NAME: memory} if memory else {}), blends=blends)


def _as_new(card: dict[str, Any], folder: Path) -> dict[str, Any]:
    return {name: value for name, value in card.items() if name not in ("created_at", "format_version")} | {
        "model_id": folder.name
    }


def _write(folder: Path, origin: Path, classifier: Classifier) -> None:
    changing = shutil.ignore_patterns(".*", LAYOUT, f"{NAME}.*")
    shutil.copytree(origin, folder, ignore=changing, copy_function=_shared)
    if NAME in classifier.memories:
        classifier.memories[NAME].save(folder, NAME)
    classifier.save_layout(folder)


def _shared(source: str, target: str) -> None:
    """A hard link takes no space. Not every file system has them."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
