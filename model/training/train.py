"""Training a model from start to end, into its folder."""

import time
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from mathtag.core import progress, starter
from mathtag.core.checksums import record_checksums
from mathtag.core.families import family_of
from mathtag.core.files import atomic, write_json
from mathtag.core.framework import Framework
from mathtag.core.settings import CleaningSettings
from mathtag.core.version import FORMAT_VERSION, VERSION
from mathtag.model.card import CARD, TRAINED_ON, write_framework
from mathtag.model.card_text import card_markdown, tapt_sentence
from mathtag.model.classifier import Classifier
from mathtag.model.encoders.devices import choose_device
from mathtag.model.encoders.reading import REVISIONS, Reading, own_reading
from mathtag.model.encoders.torch_encoder import Encoder
from mathtag.model.examples import NO_OWN_ROWS, OwnRows, best_ranks, label_matrix, label_shares, texts_of
from mathtag.model.parts.neighbors import Neighbors
from mathtag.model.parts.priors import Priors
from mathtag.model.presets import Recipe
from mathtag.model.texts import Texts
from mathtag.model.training.calibrate import calibrate
from mathtag.model.training.checkpoints import NO_CHECKPOINTS, Checkpoints
from mathtag.model.training.data import TrainingData, classifier_names, training_data
from mathtag.model.training.finetune import finetune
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
    """Write a whole model to the folder, or nothing. `provenance` goes into its card.

    A killed training goes on from what it left in `checkpoints`, a folder that must serve these arguments only.
    """
    names, device = classifier_names(recipe), torch.device(choose_device(device_name))
    saved = Checkpoints.resume(checkpoints, names)
    if recipe.preset == "paper" and device.type == "cpu" and not recipe.max_steps:
        progress.note("The paper preset takes weeks without a GPU. Set train.tapt_steps and train.max_steps to cap it.")
    reports, families = {}, set[str]()
    with atomic(folder) as temporary:
        for name in names:
            data = training_data(name, framework, own, recipe)
            families.update(map(family_of, texts_of(data.examples)))
            if report := saved.of(name).restore_classifier(temporary / name):
                reports[name] = report
                continue
            classifier, reports[name] = train_classifier(data, recipe, device, saved.of(name))
            classifier.save(temporary / name)
            del classifier  # before the next one is loaded
            if name != names[-1]:  # the last is about to be kept in the model itself
                saved.of(name).save_classifier(temporary / name, reports[name])
        card = {
            "format_version": FORMAT_VERSION,
            "model_id": folder.name,
            "created_at": datetime.now(UTC).isoformat(),
            "training_seconds": round(time.monotonic() - saved.started),
            "device": device.type,
            "versions": {"mathtag": VERSION, "torch": version("torch"), "transformers": version("transformers")},
            "recipe": asdict(recipe),
            "encoder_revision": REVISIONS.get(recipe.encoder),
            "wording": sorted({standard.origin for standard in framework.standards}),
            "cleaning": (cleaning or CleaningSettings()).model_dump(),
            "classifiers": reports,
            **provenance,
        }
        write_json(temporary / CARD, card)
        write_framework(temporary, framework)
        pq.write_table(pa.table({"family": sorted(families)}), temporary / TRAINED_ON)
        (temporary / "README.md").write_text(card_markdown(card), encoding="utf-8")
        record_checksums(temporary)


def reading_for(recipe: Recipe, max_length: int) -> Reading:
    """The encoder's own, unless the recipe is the paper's, whose head is on the first token."""
    reading = own_reading(recipe.encoder, max_length)
    return reading._replace(pooling="cls") if recipe.pooling == "cls" else reading


def train_classifier(
    data: TrainingData, recipe: Recipe, device: torch.device, checkpoints: Checkpoints = NO_CHECKPOINTS
) -> tuple[Classifier, dict[str, Any]]:
    """TAPT, fine-tuning, the other parts and calibration. Returns the classifier, and its part of the card."""
    torch.manual_seed(recipe.seed)
    length = recipe.max_length if "problem" in data.kinds else recipe.short_length
    with progress.bar(f"Loading {recipe.encoder}", None):
        encoder = Encoder.load(recipe.encoder, reading_for(recipe, length), device)
    tapt = None
    if recipe.tapt_steps:
        report = adapt(encoder, data.tapt_texts, data.framework, data.train + data.starter, recipe, checkpoints)
        tapt = {"corpus": data.tapt_corpus, **asdict(report)}
        progress.note(tapt_sentence(tapt))
    head, tuned, vectors, validation_vectors = finetune(encoder, data, recipe, checkpoints)
    priors = Priors(data.framework)
    classifier = Classifier(
        priors,
        encoder,
        head.finished(),
        fit_linear(data.examples, data.framework, recipe.seed) if recipe.linear_blend else None,
        Neighbors.fit(vectors, label_shares(data.examples[: len(vectors)], data.framework))
        if recipe.neighbors
        else None,
        fit_prior(data.examples, priors) if recipe.prior else None,
        fit_gate(vectors, encoder.vectors(Texts(starter.not_math()))),
        blends={},
    )
    calibration, validation = calibrate_kinds(classifier, data, validation_vectors, recipe)
    examples = {"user": data.train, "weak": data.weak, "starter": data.starter, "wording": data.wording}
    return classifier, {
        "kinds": list(data.kinds),
        "examples": {name: len(rows) for name, rows in examples.items()},
        "tapt": tapt,
        "finetuning": asdict(tuned),
        "blends": {kind: blend._asdict() for kind, blend in classifier.blends.items()},
        "calibration": calibration,
        "validation": validation,
    }


def calibrate_kinds(
    classifier: Classifier, data: TrainingData, validation_vectors: np.ndarray, recipe: Recipe
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Set the classifier's blends and confidences. Returns each kind's calibration, and its accuracy on validation."""
    calibration, validation = {}, {}
    for kind in data.kinds:
        indexes = [index for index, example in enumerate(data.validation) if example.kind == kind]
        rows = [data.validation[index] for index in indexes]
        texts, grades = Texts(texts_of(rows)), [row.grade for row in rows]
        scores = classifier.scores(texts, validation_vectors[indexes], kind, grades)
        calibrated = calibrate(scores, rows, kind, tuned=recipe.tuned_share > 0, priors=classifier.priors)
        classifier.blends[kind], classifier.confidences[kind], calibration[kind] = calibrated
        if rows:
            ranks = best_ranks(classifier.blends[kind].probabilities(scores), label_matrix(rows, data.framework))
            validation[kind] = {"n": len(rows), **{f"acc_at_{k}": float((ranks <= k).mean()) for k in (1, 3)}}
    return calibration, validation
