"""Fitting what a classifier has besides its encoder and head."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from mathtag.core import progress
from mathtag.core.framework import Framework
from mathtag.model.examples import Example, label_matrix, label_shares
from mathtag.model.parts.linear import MOST_CHARACTERS, LinearModel, Vocabulary, stems
from mathtag.model.parts.priors import Priors

MOST_TERMS = 30_000
# A long text's scores are flatter than a short one's, by about the cube root of its length.
LENGTH_POWER = 1 / 3
# Without the built-in examples, a standard may have only its wording, which must not make it a favorite.
FEWEST_COUNTED = 25
# The log odds at which a text counts as not math.
GATE_MARGIN = 0.75


def new_vectorizer() -> TfidfVectorizer:
    reading = {"tokenizer": stems, "token_pattern": None, "lowercase": False, "ngram_range": (1, 2)}
    return TfidfVectorizer(sublinear_tf=True, dtype=np.float32, max_features=MOST_TERMS, min_df=2, **reading)


def fit_linear(examples: Sequence[Example], framework: Framework, seed: int) -> LinearModel:
    """One support vector machine a standard. Each standard must have an example, as its wording ensures."""
    labels, vectorizer = label_matrix(examples, framework), new_vectorizer()
    with progress.bar("Fitting the linear model", labels.shape[1]) as advance, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        features = vectorizer.fit_transform([example.text[:MOST_CHARACTERS] for example in examples]).astype(np.float64)
        weight = np.empty((features.shape[1], labels.shape[1]), np.float32)
        bias = np.empty(labels.shape[1], np.float32)
        for column in range(labels.shape[1]):
            machine = LinearSVC(C=0.6, dual=True, tol=0.1, random_state=seed).fit(features, labels[:, column])
            weight[:, column], bias[column] = machine.coef_[0], machine.intercept_[0]
            advance(1)
    vocabulary = Vocabulary(list(vectorizer.get_feature_names_out()), vectorizer.idf_)
    return LinearModel(vocabulary, weight, bias, LENGTH_POWER)


def fit_prior(examples: Sequence[Example], priors: Priors) -> list[float]:
    """The taxonomy's prior, less the one that the parts have learned from how often each standard was an example.

    Without that, one catalog's mix of grades would pull every other catalog toward it.
    """
    counts = label_shares(examples, priors.framework).sum(0)
    counts += max(0, FEWEST_COUNTED - counts.min())
    return (priors.content - np.log(counts / counts.mean())).round(4).tolist()


def fit_gate(math: np.ndarray, not_math: np.ndarray) -> list[float]:
    """A logistic regression between two sets of vectors, as `Classifier.gate`."""
    sides = np.arange(len(math) + len(not_math)) >= len(math)
    gate = LogisticRegression(class_weight="balanced", max_iter=300).fit(normalize(np.vstack([math, not_math])), sides)
    return np.append(gate.coef_[0], gate.intercept_[0] - GATE_MARGIN).astype(float).round(4).tolist()
