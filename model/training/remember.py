"""Fitting a classifier's memory of labeled rows."""

import math
from collections.abc import Sequence

import numpy as np

from mathtag.core import progress
from mathtag.model.classifier import Classifier
from mathtag.model.examples import Example, label_shares, texts_of
from mathtag.model.parts.memory import Memory
from mathtag.model.texts import Texts

# A memory's weight grows with the root of its rows. It stays lower on Common Core, where the other parts know more.
LEAST_WEIGHT, WEIGHT_PER_ROOT, MOST_WEIGHT, MOST_ON_COMMON_CORE = 5.0, 0.7, 20.0, 7.0
BATCH_SIZE = 256


def memory_of(classifier: Classifier, rows: Sequence[Example]) -> Memory:
    """What these rows add to all that the classifier has."""
    assert classifier.linear
    texts, framework = texts_of(rows), classifier.priors.framework
    vectors = vectors_of(classifier, texts, "Reading the labeled rows")
    known = np.empty((len(rows), len(framework.codes)), np.float32)
    for kind, blend in classifier.blends.items():
        chosen = [index for index, row in enumerate(rows) if row.kind == kind]
        grades = [rows[index].grade for index in chosen]
        scores = classifier.scores(Texts([texts[index] for index in chosen]), vectors[chosen], kind, grades)
        known[chosen] = blend.probabilities(scores)
    features = classifier.linear.features(Texts(texts))
    return Memory.fit(vectors, features, label_shares(rows, framework), known)


def memory_weight(classifier: Classifier, rows: Sequence[Example]) -> float:
    most = MOST_WEIGHT if classifier.is_borrowed else MOST_ON_COMMON_CORE
    return round(min(most, max(LEAST_WEIGHT, WEIGHT_PER_ROOT * math.sqrt(len(rows)))), 1)


def vectors_of(classifier: Classifier, texts: Sequence[str], description: str) -> np.ndarray:
    """Each distinct text is read once, beside others of its length."""
    distinct = sorted(dict.fromkeys(texts), key=len)
    vectors: dict[str, np.ndarray] = {}
    with progress.bar(description, sum(map(len, distinct))) as advance:
        for start in range(0, len(distinct), BATCH_SIZE):
            batch = distinct[start : start + BATCH_SIZE]
            vectors |= zip(batch, classifier.vectors(Texts(batch)), strict=True)
            advance(sum(map(len, batch)))
    return np.array([vectors[text] for text in texts], np.float32).reshape(-1, classifier.head.weight.shape[1])
