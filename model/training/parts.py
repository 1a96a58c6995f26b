"""Fitting the linear model, the prior, and the gate that finds text that is not math."""

import random
import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from mathtag.core import progress, starter
from mathtag.core.framework import Framework
from mathtag.model.encoders.runtime import Embedder
from mathtag.model.examples import Example, label_matrix, label_shares, texts_of
from mathtag.model.parts.linear import MAX_CHARACTERS, LinearModel, stems
from mathtag.model.parts.priors import Priors
from mathtag.model.texts import Texts

# A long text's scores are flatter than a short one's, by about the cube root of its length.
LENGTH_POWER = 1 / 3
# Without the built-in examples, a standard may have only its wording, which must not make it a favorite.
MIN_EXAMPLE_COUNT = 25
# The log odds at which a text counts as not math.
GATE_MARGIN = 0.75
GATE_ROWS = 2000


def new_vectorizer(texts: int) -> TfidfVectorizer:
    """A term must occur in two texts, unless there are so few texts that this could leave no term."""
    terms = {"tokenizer": stems, "token_pattern": None, "lowercase": False, "ngram_range": (1, 2)}
    min_texts = 2 if texts >= 100 else 1
    return TfidfVectorizer(sublinear_tf=True, dtype=np.float32, max_features=30_000, min_df=min_texts, **terms)


def fit_linear(examples: Sequence[Example], framework: Framework, seed: int) -> LinearModel:
    """Fit a support vector machine for each standard. Each needs an example, which its wording ensures."""
    labels = label_matrix(examples, framework)
    vectorizer = new_vectorizer(len(examples))
    features = vectorizer.fit_transform([example.text[:MAX_CHARACTERS] for example in examples]).astype(np.float64)
    weight = np.empty((features.shape[1], labels.shape[1]), np.float32)
    bias = np.empty(labels.shape[1], np.float32)
    with progress.bar("Fitting the linear model", labels.shape[1]) as advance, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for column in range(labels.shape[1]):
            machine = LinearSVC(C=0.6, dual=True, tol=0.1, random_state=seed).fit(features, labels[:, column])
            weight[:, column], bias[column] = machine.coef_[0], machine.intercept_[0]
            advance(1)
    return LinearModel(list(vectorizer.get_feature_names_out()), vectorizer.idf_, weight, bias, LENGTH_POWER)


def fit_prior(examples: Sequence[Example], priors: Priors) -> list[float]:
    """The framework's prior, corrected for class imbalance, so that one catalog's grades do not bias another's."""
    counts = label_shares(examples, priors.framework).sum(0)
    counts += max(0, MIN_EXAMPLE_COUNT - counts.min())
    return (priors.content - np.log(counts / counts.mean())).round(4).tolist()


def fit_gate(encoder: Embedder, examples: Sequence[Example], seed: int, languages: Sequence[str]) -> list[float]:
    """The detector of text that is not math, for an encoder that has learned from these examples."""
    math = random.Random(seed).sample(examples, min(GATE_ROWS, len(examples)))
    not_math = starter.not_math(languages)
    return fit_not_math_detector(encoder.vectors(Texts(texts_of(math))), encoder.vectors(Texts(not_math)))


def fit_not_math_detector(math: np.ndarray, not_math: np.ndarray) -> list[float]:
    """Fit a logistic regression between two sets of vectors. Returns its weights, followed by its bias."""
    sides = np.arange(len(math) + len(not_math)) >= len(math)
    gate = LogisticRegression(class_weight="balanced", max_iter=300).fit(normalize(np.vstack([math, not_math])), sides)
    return np.append(gate.coef_[0], gate.intercept_[0] - GATE_MARGIN).astype(float).round(4).tolist()
