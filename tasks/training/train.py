"""Training a model from start to end, into its folder."""

import time
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import torch

from mathtag.core import progress
from mathtag.core.codes import all_codes
from mathtag.core.files import atomic, write_json
from mathtag.core.project import FORMAT_VERSION
from mathtag.core.version import VERSION
from mathtag.tasks.cleaning.families import family_of
from mathtag.tasks.labeling.classifier import Classifier
from mathtag.tasks.labeling.encoder import Encoder, choose_device
from mathtag.tasks.scoring.evaluation import TRAINED_ON
from mathtag.tasks.taxonomy.load import Taxonomy
from mathtag.tasks.training.blend import fit_blend, fit_linear
from mathtag.tasks.training.card import card_markdown, tapt_sentence
from mathtag.tasks.training.data import Corpora, TrainingData, classifier_names, training_data
from mathtag.tasks.training.examples import best_ranks, label_matrix, texts_of
from mathtag.tasks.training.finetune import finetune, head_from_wording
from mathtag.tasks.training.presets import Recipe
from mathtag.tasks.training.tapt import adapt
from mathtag.warehouse.cards import CARD


def train_model(
    folder: Path, recipe: Recipe, taxonomy: Taxonomy, corpora: Corpora | None, device_name: str, **provenance: Any
) -> None:
    """Write a whole model to the folder, or nothing. `provenance` goes into its card."""
    started, device = time.monotonic(), choose_device(device_name)
    if recipe.preset == "paper" and device.type == "cpu" and not recipe.max_steps:
        progress.note("The paper preset takes weeks without a GPU. Set train.tapt_steps and train.max_steps to cap it.")
    reports, families = {}, set[str]()
    with atomic(folder) as temporary:
        for name in classifier_names(recipe):
            data = training_data(name, taxonomy, corpora, recipe)
            classifier, reports[name] = train_classifier(data, recipe, device)
            classifier.save(temporary / name)
            families.update(map(family_of, texts_of(data.examples)))
            del classifier  # before the next one is loaded
        card = {
            "format_version": FORMAT_VERSION,
            "model_id": folder.name,
            "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "training_seconds": round(time.monotonic() - started),
            "device": device.type,
            "versions": {"mathtag": VERSION, "torch": version("torch"), "transformers": version("transformers")},
            "recipe": asdict(recipe),
            "wording": sorted({standard.origin for standard in taxonomy.standards}),
            "classifiers": reports,
            **provenance,
        }
        write_json(temporary / CARD, card)
        write_json(temporary / "labels.json", all_codes())
        pq.write_table(pa.table({"family": sorted(families)}), temporary / TRAINED_ON)
        (temporary / "README.md").write_text(card_markdown(card), encoding="utf-8")


def train_classifier(data: TrainingData, recipe: Recipe, device: torch.device) -> tuple[Classifier, dict[str, Any]]:
    """TAPT, fine-tuning and the blend. Returns the classifier, and its part of the card."""
    torch.manual_seed(recipe.seed)
    length = recipe.max_length if "problem" in data.kinds else recipe.short_length
    with progress.bar(f"Loading {recipe.encoder}", None):
        encoder = Encoder.load(recipe.encoder, recipe.pooling, length, device)
    tapt = None
    if recipe.tapt_steps:
        report = adapt(encoder, data.tapt_texts, data.wording, data.train + data.starter, recipe)
        tapt = {"corpus": data.tapt_corpus, **asdict(report)}
        progress.note(tapt_sentence(tapt))
    head = head_from_wording(encoder, data.wording, recipe.cosine_head)
    tuned = finetune(encoder, head, data.examples, data.validation, recipe)
    linear = fit_linear(data.examples, recipe.seed) if recipe.linear_blend else None
    classifier = Classifier(encoder, head, linear, blends={})
    validation = {kind: _blend_for(classifier, data, kind) for kind in data.kinds}
    if not any(blend.linear for blend in classifier.blends.values()):
        classifier.linear = None
    examples = {"user": data.train, "weak": data.weak, "starter": data.starter, "wording": data.wording}
    return classifier, {
        "kinds": list(data.kinds),
        "examples": {name: len(rows) for name, rows in examples.items()},
        "tapt": tapt,
        "finetuning": asdict(tuned),
        "blends": {kind: blend._asdict() for kind, blend in classifier.blends.items()},
        "validation": {kind: figures for kind, figures in validation.items() if figures},
    }


def _blend_for(classifier: Classifier, data: TrainingData, kind: str) -> dict[str, float]:
    """Set the classifier's blend for a kind, and return its figures on validation."""
    rows = [example for example in data.validation if example.kind == kind]
    neural, labels = classifier.neural_scores(texts_of(rows)), label_matrix(rows)
    linear = classifier.linear.scores(texts_of(rows)) if classifier.linear else None
    blend = classifier.blends[kind] = fit_blend(neural, linear, labels)
    if not rows:
        return {}
    ranks = best_ranks(blend.neural * neural + (0 if linear is None else blend.linear * linear), labels)
    return {"n": len(rows), "acc_at_1": float((ranks <= 1).mean()), "acc_at_3": float((ranks <= 3).mean())}
