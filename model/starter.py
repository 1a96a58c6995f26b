"""The starter model, which labels on day one: the default encoder, plus what it has learned from the built-in examples.

The package ships only what was learned, in a tenth of the model's size. `infra/build_starter.py` makes those files.
Putting the model together needs no torch, so that a first answer takes seconds.
"""

import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from mathtag.core import starter
from mathtag.core.files import atomic, digest
from mathtag.core.records import KINDS
from mathtag.core.settings import CleaningSettings
from mathtag.core.version import VERSION
from mathtag.model.arithmetic import save_arrays
from mathtag.model.calibration import public_calibration
from mathtag.model.card import finish_folder
from mathtag.model.classifier import Classifier
from mathtag.model.distilled import write_distilled
from mathtag.model.encoders.onnx_encoder import GRAPH, TOKENIZER, WEIGHTS
from mathtag.model.encoders.reading import REVISIONS, Reading, download
from mathtag.model.encoders.static_encoder import StaticEncoder
from mathtag.model.handover import Handover
from mathtag.model.model import Model
from mathtag.model.parts.blend import Blend, Confidence
from mathtag.model.parts.dense import Head
from mathtag.model.parts.letters import Letters
from mathtag.model.parts.linear import LinearModel
from mathtag.model.parts.priors import Priors

SHIPPED = starter.FOLDER / "model"
# Beside these, the folder has the encoder's ONNX graph, without its weights.
ARRAYS, FACTS = "weights.npz", "facts.json"
# And the same two for the model that is distilled from it.
DISTILLED_ARRAYS, DISTILLED_FACTS = "distilled.npz", "distilled.json"
TERMS = "terms"  # the array of the linear model's terms
_ENCODER_FILES = ("config.json", TOKENIZER, "tokenizer_config.json")

Arrays = dict[str, np.ndarray]


def rounded(name: str, array: np.ndarray, step: float) -> Arrays:
    """An array as `shipped_arrays` reads it: in whole steps, which compress to a few bits each."""
    step = max(step, float(np.abs(array).max()) / 127)
    return {name: np.round(array / step).astype(np.int8), f"step of {name}": np.array(step, np.float32)}


def shipped_arrays(part: str, file: str = ARRAYS) -> Arrays:
    """The arrays of the "head", of the "linear" model, or of the changes to the "encoder", by their names in it."""
    with np.load(SHIPPED / file, allow_pickle=False) as stored:
        names = [name for name in stored if name.startswith(f"{part}.")]
        return {name.removeprefix(f"{part}."): stored[name] * stored.get(f"step of {name}", 1) for name in names}


def shipped_terms() -> list[str]:
    with np.load(SHIPPED / ARRAYS, allow_pickle=False) as stored:
        return stored[TERMS].tolist()


def shipped_facts(file: str = FACTS) -> dict[str, Any]:
    return json.loads((SHIPPED / file).read_text(encoding="utf-8"))


def examples_digest() -> str:
    """Stands for all that the starter model learns from. The shipped facts have the one that it was built with."""
    return digest(starter.common_core().wordings(), starter.examples(), starter.not_math())


def write_starter_model(folder: Path) -> None:
    facts, calibration, framework = shipped_facts(), public_calibration("starter"), starter.common_core()
    recipe = facts["recipe"]
    linear = LinearModel(shipped_terms(), **shipped_arrays("linear"), length_power=facts["length_power"])
    classifier = Classifier(
        Priors(framework),
        _StarterEncoder(recipe["encoder"], Reading(recipe["pooling"], recipe["max_length"], in_int8=True)),
        Head(**shipped_arrays("head"), cosine=True),
        linear,
        prior=facts["prior"],
        gate=facts["gate"],
        blends={kind: Blend(**calibration["blends"][kind]) for kind in KINDS},
        confidences=dict.fromkeys(KINDS, Confidence(**calibration["confidence"])),
        letters=Letters.fit(framework, linear, [], ["en"]),
    )
    report = {
        "kinds": list(KINDS),
        "examples": facts["examples"],
        "tapt": None,
        "blends": calibration["blends"],
        "calibration": {
            kind: {"calibrated_on": "starter", "validation_rows": 0, "bounds": calibration["bounds"][kind]}
            for kind in KINDS
        },
        "validation": {},
    }
    card = {
        "model_id": folder.name,
        "is_shipped": True,
        "versions": {"mathtag": VERSION},
        "recipe": recipe,
        "encoder_revision": REVISIONS[recipe["encoder"]],
        "cleaning": CleaningSettings().model_dump(),
        "classifiers": {"all": report},
    }
    with atomic(folder) as temporary:
        classifier.save(temporary / "all")
        finish_folder(temporary, card, framework)


def is_starter(card: dict[str, Any]) -> bool:
    return "is_shipped" in card


def write_distilled_starter(full: Model, handover: Handover) -> Path:
    """Put the shipped distilled model together beside the starter model."""
    facts, teacher = shipped_facts(DISTILLED_FACTS), full.classifiers["title"]
    encoder = StaticEncoder(full.folder / "all", teacher.encoder.reading.max_length, teacher.linear)
    encoder.arrays = shipped_arrays("encoder", DISTILLED_ARRAYS)
    head = Head(**shipped_arrays("head", DISTILLED_ARRAYS), cosine=False)
    blends = {kind: Blend(**blend) for kind, blend in facts["report"]["blends"].items()}
    classifier = replace(teacher, encoder=encoder, head=head, gate=facts["gate"], blends=blends)
    report = facts["report"] | {"calibration": full.card["classifiers"]["all"]["calibration"]}
    return write_distilled(full, {"all": classifier}, {"classifiers": {"all": report}}, handover)


@dataclass
class _StarterEncoder:
    """Saves the files that a tuned encoder and its export would."""

    name: str
    reading: Reading

    def save(self, folder: Path) -> None:
        for name in _ENCODER_FILES:
            shutil.copyfile(download(self.name, name), folder / name)
        weights = load_file(download(self.name, "model.safetensors"))
        for name, change in shipped_arrays("encoder").items():
            weights[name] = weights[name] + change
        save_arrays(folder / "model.safetensors", **weights)
        shutil.copyfile(SHIPPED / GRAPH, folder / GRAPH)
        with (folder / WEIGHTS).open("wb") as file:
            for name, offset in shipped_facts()["graph_offsets"].items():
                file.seek(offset)
                file.write(weights[name].tobytes())
        from mathtag.model.encoders.quantize import save_graph  # noqa: PLC0415 - only the first use needs onnx

        save_graph(folder / GRAPH, folder, self.reading.in_int8)
