"""Training a model from start to end, into its folder."""

import time
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import torch
from scipy.special import softmax

from mathtag.core import progress
from mathtag.core.errors import InputError
from mathtag.core.families import family_of
from mathtag.core.files import atomic
from mathtag.core.framework import Framework
from mathtag.core.settings import MINILM, CleaningSettings
from mathtag.core.version import VERSION
from mathtag.model.calibration import Lineage
from mathtag.model.card import TRAINED_ON, finish_folder
from mathtag.model.card_text import tapt_sentence
from mathtag.model.classifier import Classifier
from mathtag.model.encoders.devices import choose_device
from mathtag.model.encoders.reading import REVISIONS, Reading, own_reading
from mathtag.model.encoders.torch_encoder import Encoder
from mathtag.model.examples import NO_OWN_ROWS, Example, OwnRows, starter_examples, texts_of
from mathtag.model.parts.dense import Head
from mathtag.model.parts.further import labeled_together
from mathtag.model.parts.letters import Letters
from mathtag.model.parts.priors import Priors
from mathtag.model.presets import Recipe
from mathtag.model.starter import shipped_arrays
from mathtag.model.texts import Texts
from mathtag.model.training.calibrate import calibrate_classifier
from mathtag.model.training.checkpoints import NO_CHECKPOINTS, Checkpoints
from mathtag.model.training.data import TrainingData, training_data
from mathtag.model.training.finetune import Known, finetune
from mathtag.model.training.parts import fit_gate, fit_linear, fit_prior
from mathtag.model.training.tapt import adapt


def train_model(
    folder: Path,
    recipe: Recipe,
    framework: Framework,
    own: OwnRows = NO_OWN_ROWS,
    device_name: str = "auto",
    *,
    cleaning: CleaningSettings | None = None,
    checkpoints: Path | None = None,
    **provenance: Any,
) -> None:
    """Write a whole model to the folder, or nothing. `cleaning` and `provenance` go into its card.

    A killed training goes on from what it left in `checkpoints`, a folder that must serve these arguments only.
    """
    if len(framework.standards) < 2:
        raise InputError(f'The framework "{framework.name}" needs at least two standards for a model to choose from.')
    names = ["d", "t", "p"] if recipe.classifier_per_kind else ["all"]
    device = choose_device(device_name)
    saved = Checkpoints.resume(checkpoints, names)
    if recipe.preset == "paper" and device == "cpu" and not recipe.max_steps:
        progress.note("The paper preset takes weeks without a GPU. Set train.tapt_steps and train.max_steps to cap it.")
    reports = {}
    families: set[str] = set()
    with atomic(folder) as temporary:
        for name in names:
            data = training_data(name, framework, own, recipe)
            # The starter model has learned every built-in example, even one that this training withholds.
            learned = [*data.all_examples, *(starter_examples() if data.from_starter else [])]
            families.update(map(family_of, {example.text for example in learned}))
            classifier, reports[name] = train_classifier(data, recipe, device, saved.of(name))
            classifier.save(temporary / name)
            del classifier  # frees its memory before the next one is loaded
        pq.write_table(pa.table({"family": sorted(families)}), temporary / TRAINED_ON)
        card = {
            "model_id": folder.name,
            "training_seconds": round(time.monotonic() - saved.started),
            "device": device,
            "versions": {"mathtag": VERSION, "torch": version("torch"), "transformers": version("transformers")},
            "recipe": asdict(recipe),
            "encoder_revision": REVISIONS.get(recipe.encoder),
            "wording": sorted({standard.origin for standard in framework.standards}),
            "cleaning": (cleaning or CleaningSettings()).model_dump(),
            "classifiers": reports,
        }
        finish_folder(temporary, card | provenance, framework)


def reading_for(recipe: Recipe, max_length: int) -> Reading:
    """The encoder's own way to read a text, unless the recipe puts the head on the first token, as the paper does."""
    # What 8 bits do to accuracy has been measured only on the default encoder.
    reading = own_reading(recipe.encoder, max_length)._replace(in_int8=recipe.encoder == MINILM)
    return reading._replace(pooling="cls") if recipe.pooling == "cls" else reading


def train_classifier(
    data: TrainingData, recipe: Recipe, device: torch.device | str, checkpoints: Checkpoints = NO_CHECKPOINTS
) -> tuple[Classifier, dict[str, Any]]:
    """Run TAPT and fine-tuning, fit the other parts, and calibrate. Returns the classifier and its part of the card."""
    torch.manual_seed(recipe.seed)
    length = recipe.max_length if "problem" in data.kinds else recipe.short_length
    with progress.bar(f"Loading {recipe.encoder}", None):
        encoder = Encoder.load(recipe.encoder, reading_for(recipe, length), device)
    known = _become_starter(encoder, data.starter) if data.from_starter else None
    tapt = None
    if recipe.tapt_steps and data.tapt_texts:
        adapted = adapt(encoder, data.tapt_texts, data.framework, data.train + data.starter, recipe, checkpoints)
        tapt = {"corpus": data.tapt_corpus, **asdict(adapted)}
        progress.note(tapt_sentence(tapt))
    head, finetuning, validation_vectors = finetune(encoder, data, recipe, checkpoints, known)

    classifier = Classifier(Priors(data.framework), encoder, head.finished())
    classifier.gate = fit_gate(encoder, data.examples, recipe.seed, recipe.languages)
    classifier.together = labeled_together(data.train, data.framework)
    if recipe.linear_blend:
        classifier.linear = fit_linear(data.all_examples, data.framework, recipe.seed)
        if data.framework.parts:
            classifier.letters = Letters.fit(data.framework, classifier.linear, data.train, recipe.languages)
    if recipe.prior:
        classifier.prior = fit_prior(data.all_examples, classifier.priors)

    lineage: Lineage = "starter" if known else "tuned" if recipe.tuned_share else "frozen"
    calibration = calibrate_classifier(classifier, data.kinds, data.validation, validation_vectors, lineage)
    built_in = [*data.starter, *data.other_starter]
    examples = {"user": data.train, "weak": data.weak, "starter": built_in, "wording": data.wording}
    return classifier, {
        "kinds": list(data.kinds),
        "examples": {name: len(rows) for name, rows in examples.items()},
        "from_starter": data.from_starter,
        "tapt": tapt,
        "finetuning": asdict(finetuning),
        **calibration,
    }


def _become_starter(encoder: Encoder, rehearsed: list[Example]) -> Known:
    """Give the pretrained encoder the starter model's weights."""
    weights = encoder.network.state_dict()
    for name, change in shipped_arrays("encoder").items():
        weights[name] += torch.tensor(change, device=encoder.device)
    head = Head(**shipped_arrays("head"), cosine=True)
    with progress.bar("Running the starter model", None):
        return Known(head, softmax(head.scores(encoder.vectors(Texts(texts_of(rehearsed)))), axis=1))
