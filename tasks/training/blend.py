"""Fitting the linear model, and letting validation say how much of it to blend in."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import optimize, sparse
from scipy.special import logsumexp
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from mathtag.core import progress
from mathtag.tasks.labeling.classifier import Blend
from mathtag.tasks.labeling.linear import MOST_CHARACTERS, LinearModel, new_vectorizers
from mathtag.tasks.training.examples import Example, label_matrix

MOST_TERMS = 20_000
# The blend that stands without validation rows, near what the public data's training and validation rows choose.
# Its pull is that of a few rows.
DEFAULT_BLEND = Blend(neural=0.7, linear=2.6)
_PULL = np.array([20.0, 1.0])


def fit_linear(examples: Sequence[Example], seed: int) -> LinearModel:
    """One support vector machine a standard. Each standard must have an example, as its wording ensures."""
    texts = [example.text[:MOST_CHARACTERS] for example in examples]
    labels = label_matrix(examples)
    with progress.bar("Fitting the linear model", labels.shape[1]) as advance, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        vectorizers = new_vectorizers(max_features=MOST_TERMS, min_df=2)
        features = sparse.hstack([vectorizer.fit_transform(texts) for vectorizer in vectorizers.values()], "csr")
        features = features.astype(np.float64)
        weight = np.empty((features.shape[1], labels.shape[1]), np.float32)
        bias = np.empty(labels.shape[1], np.float32)
        for column in range(labels.shape[1]):
            machine = LinearSVC(C=0.3, dual=True, tol=0.01, random_state=seed).fit(features, labels[:, column])
            weight[:, column], bias[column] = machine.coef_[0], machine.intercept_[0]
            advance(1)
    return LinearModel(vectorizers, weight, bias)


def fit_blend(neural: np.ndarray, linear: np.ndarray | None, labels: np.ndarray) -> Blend:
    """The weights that make validation labels most likely. The linear model gets 0 where it does not help."""
    start = np.array(DEFAULT_BLEND if linear is not None else (1.0, 0.0))
    neural = neural.astype(np.float64)

    def cost(weights: np.ndarray) -> float:
        scores = weights[0] * neural + (0 if linear is None else weights[1] * linear)
        surprise = logsumexp(scores, axis=1) - logsumexp(np.where(labels, scores, -np.inf), axis=1)
        return float(surprise.sum() + _PULL @ (weights - start) ** 2)

    best = optimize.minimize(cost, start, bounds=[(0.01, None), (0, 0 if linear is None else None)]).x
    return Blend(*(round(float(weight), 3) for weight in best))
