"""Train the starter model on the built-in examples alone, and write the files that the package ships.

    python infra/build_starter.py

Run it after a change to the built-in examples, and then benchmarks/starter_calibration.py. It takes about 35 minutes
on two cores, and goes on after a kill.
"""

import json
import random
import shutil
from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx

from mathtag.core import starter
from mathtag.core.environment import QUIET_LIBRARIES, set_defaults
from mathtag.core.files import cache_folder, digest, remove
from mathtag.model.encoders.devices import choose_device
from mathtag.model.encoders.onnx_encoder import GRAPH
from mathtag.model.encoders.torch_encoder import Encoder, export
from mathtag.model.examples import NO_OWN_ROWS, Example
from mathtag.model.parts.priors import Priors
from mathtag.model.presets import Recipe
from mathtag.model.starter import ARRAYS, FACTS, SHIPPED, TERMS, Arrays, examples_digest, rounded
from mathtag.model.training.checkpoints import Checkpoints
from mathtag.model.training.data import TrainingData, training_data
from mathtag.model.training.finetune import finetune
from mathtag.model.training.parts import fit_gate, fit_linear, fit_prior
from mathtag.model.training.train import reading_for

RECIPE = Recipe(
    preset="starter",
    starter_weights=False,
    max_starter_examples=None,
    tapt_steps=0,
    tuned_share=1,
    whole_learning_rate=2e-4,
    batch_size=64,
    epochs=2,
    max_tokens=None,
    max_encoded_tokens=None,
)
# For each built-in example, this many texts join several on one standard, as a lesson or a title and its text do.
JOINED_TEXTS = 0.1
# A change to the encoder is stored in steps of this many of its standard deviations, and a linear weight in this step.
ENCODER_STEP, LINEAR_STEP = 0.3, 0.02


def made_up_examples(data: TrainingData) -> list[Example]:
    """Longer texts than any one example, and texts on other subjects, for which all standards are equally likely."""
    rng = random.Random(RECIPE.seed)
    by_label = defaultdict(list)
    for example in data.starter:
        by_label[example.codes].append(example.text)
    joined = [
        Example(" ".join(rng.sample(by_label[example.codes], rng.randint(2, 3))), "problem", example.codes)
        for example in rng.sample(data.starter, int(JOINED_TEXTS * len(data.starter)))
    ]
    return joined + [Example(text, "title", tuple(data.framework.codes)) for text in starter.not_math()]


def weights_of(encoder: Encoder) -> Arrays:
    return {name: weight.detach().cpu().numpy().copy() for name, weight in encoder.network.named_parameters()}


def ship_graph(encoder: Encoder) -> dict[str, int]:
    """Copy the encoder's ONNX graph without its weights. Returns where in their file it expects each."""
    with TemporaryDirectory() as temporary:
        encoder.save(Path(temporary))
        export(Path(temporary), encoder.reading._replace(in_int8=False))
        shutil.copyfile(Path(temporary, GRAPH), SHIPPED / GRAPH)
    tensors = onnx.load(SHIPPED / GRAPH, load_external_data=False).graph.initializer
    places = {tensor.name: {entry.key: entry.value for entry in tensor.external_data} for tensor in tensors}
    return {name.removeprefix("network."): int(place["offset"]) for name, place in places.items()}


def main() -> None:
    set_defaults(QUIET_LIBRARIES)
    data = training_data("all", starter.common_core(), NO_OWN_ROWS, RECIPE)
    encoder = Encoder.load(RECIPE.encoder, reading_for(RECIPE, RECIPE.max_length), choose_device())
    pretrained = weights_of(encoder)
    work = cache_folder() / f"building-starter-{digest(examples_digest(), RECIPE, JOINED_TEXTS)[:12]}"
    checkpoints = Checkpoints.resume(work, ["all"]).of("all")
    head = finetune(encoder, replace(data, weak=made_up_examples(data)), RECIPE, checkpoints).head.finished()
    linear = fit_linear(data.examples, data.framework, RECIPE.seed)

    arrays = {"head.weight": head.weight, "head.bias": head.bias, "linear.idf": linear.idf, "linear.bias": linear.bias}
    arrays |= rounded("linear.weight", linear.weight, LINEAR_STEP) | {TERMS: np.array(linear.terms)}
    for name, weight in weights_of(encoder).items():
        change = weight - pretrained[name]
        if change.any():
            arrays |= rounded(f"encoder.{name}", change, ENCODER_STEP * float(change.std()))
    SHIPPED.mkdir(exist_ok=True)
    facts: dict[str, Any] = {
        "examples_digest": examples_digest(),
        "examples": {"user": 0, "weak": 0, "starter": len(data.starter), "wording": len(data.wording)},
        "recipe": asdict(RECIPE),
        "graph_offsets": ship_graph(encoder),
        "gate": fit_gate(encoder, data.examples, RECIPE.seed, RECIPE.languages),
        "prior": fit_prior(data.examples, Priors(data.framework)),
        "length_power": linear.length_power,
    }
    np.savez_compressed(SHIPPED / ARRAYS, allow_pickle=False, **arrays)
    (SHIPPED / FACTS).write_text(json.dumps(facts, indent=1) + "\n", encoding="utf-8")
    remove(work)
    print(f"Wrote {sum(file.stat().st_size for file in SHIPPED.iterdir()) / 1e6:.1f} MB to {SHIPPED}.")


if __name__ == "__main__":
    main()
