"""Training variants of the model in this process, and scoring them on the public data."""

import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from public_data import LABELED, read_rows

from mathtag.core.errors import UnusableText
from mathtag.core.settings import Settings
from mathtag.core.starter import common_core
from mathtag.formats.markup.boilerplate import DEFAULT_RULES
from mathtag.formats.markup.text import usable_text
from mathtag.model.classifier import Classifier
from mathtag.model.examples import NO_OWN_ROWS, Example, best_ranks, label_matrix, texts_of
from mathtag.model.model import Model
from mathtag.model.parts.blend import Scores
from mathtag.model.presets import PRESETS, Recipe
from mathtag.model.texts import Texts
from mathtag.model.training.data import TrainingData, training_data
from mathtag.model.training.train import train_classifier
from mathtag.tasks.training.choice import starter_model


@dataclass
class Scored:
    """The usable rows of one set, with each part's scores."""

    kind: str
    rows: list[Example]
    scores: Scores
    rejected: int

    def accuracy(self, probabilities: np.ndarray) -> str:
        ranks = best_ranks(probabilities, label_matrix(self.rows, common_core()))
        return " / ".join(f"{100 * (ranks <= k).sum() / (len(ranks) + self.rejected):.1f}" for k in (1, 3))


def score(classifier: Classifier, data: Path, splits: tuple[str, ...]) -> list[Scored]:
    sets = []
    for file, kind in LABELED.values():
        rows, rejected = [], 0
        for row in (row for row in read_rows(data / file) if row["split"] in splits):
            try:
                text = usable_text(row["text"], kind, DEFAULT_RULES)
                rows.append(Example(text, kind, tuple(row["standards"].split(";"))))
            except UnusableText:
                rejected += 1
        texts = Texts(texts_of(rows))
        scores = classifier.scores(texts, classifier.vectors(texts), kind, [None] * len(rows))
        sets.append(Scored(kind, rows, scores, rejected))
    return sets


def trained(folder: Path, data: TrainingData, recipe: Recipe) -> Classifier:
    """Load the classifier in the folder, after training it if the folder has none."""
    if not (folder / "classifier.json").exists():
        started = time.monotonic()
        train_classifier(data, recipe, "cpu")[0].save(folder)
        print(f"Trained {folder.name} in {(time.monotonic() - started) / 60:.1f} minutes.", file=sys.stderr)
    return Classifier.load(folder, data.framework, "cpu")


def without_labels(work: Path, lineage: str) -> Classifier:
    """The starter model, or a model of the built-in examples that does not begin as it: "tuned" or "frozen"."""
    if lineage == "starter":
        return Model.load(starter_model("accurate", Settings(), common_core()), "cpu").classifiers["title"]
    recipe = replace(PRESETS["standard" if lineage == "tuned" else "quick"], starter_weights=False, tapt_steps=0)
    return trained(work / lineage, training_data("all", common_core(), NO_OWN_ROWS, recipe), recipe)
