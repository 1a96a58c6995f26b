"""The five methods without a transformer. Each learns from examples, and scores every standard for other texts."""

import warnings
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import LinearSVC

from mathtag.core.framework import Framework
from mathtag.core.parallel import threads
from mathtag.model.examples import Example, label_matrix
from mathtag.model.parts.linear import stems

MOST_TERMS = {"svm": 100_000, "dense": 5000}
# A tree keeps a share of every standard in each of its nodes, so a whole forest would take gigabytes.
TREES_AT_ONCE = 10
WORD_EPOCHS, WORD_WINDOW = 20, 8
# Ten times scikit-learn's, which needs hundreds of epochs.
MLP_RATE = 0.01


def baseline_scores(
    method: str,
    framework: Framework,
    examples: Sequence[Example],
    texts: Sequence[str],
    seed: int,
    settings: dict[str, Any],
) -> np.ndarray:
    """An example with several labels is shown once with each. Each standard must have one, as its wording ensures."""
    rows, labels = label_matrix(examples, framework).nonzero()
    most = (settings := dict(settings)).pop("characters")
    learned, asked = [stems(examples[row].text[:most]) for row in rows.tolist()], [stems(text[:most]) for text in texts]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the epochs are a setting
        return _METHODS[method](learned, labels, asked, seed, **settings)


Words = list[list[str]]


def _tf_idf(learned: Words, asked: Words, with_pairs: bool = False) -> tuple[Any, Any]:
    def terms(words: list[str]) -> list[str]:
        return words + [" ".join(pair) for pair in pairwise(words)] if with_pairs else words

    most = MOST_TERMS["svm" if with_pairs else "dense"]
    vectorizer = TfidfVectorizer(analyzer=terms, sublinear_tf=True, max_features=most, dtype=np.float32)
    return vectorizer.fit_transform(learned), vectorizer.transform(asked)


def _svm(learned: Words, labels: np.ndarray, asked: Words, seed: int, c: float) -> np.ndarray:
    known, new = _tf_idf(learned, asked, with_pairs=True)
    return LinearSVC(C=c, dual=True, tol=0.1, random_state=seed).fit(known, labels).decision_function(new)


def _xgboost(learned: Words, labels: np.ndarray, asked: Words, seed: int, rounds: int, depth: int) -> np.ndarray:
    from xgboost import XGBClassifier

    known, new = _tf_idf(learned, asked)
    model = XGBClassifier(
        n_estimators=rounds,
        max_depth=depth,
        tree_method="exact",  # on sparse rows, many times as fast as histograms
        # Among 385 standards a row weighs about 0.005, so the usual least weight of 1 would allow no rare word.
        min_child_weight=0.005,
        colsample_bytree=0.3,
        base_score=0.5,
        n_jobs=threads(),
        random_state=seed,
    )
    return model.fit(known, labels).predict(new, output_margin=True)


def _forest(learned: Words, labels: np.ndarray, asked: Words, seed: int, trees: int, features: Any) -> np.ndarray:
    known, new = _tf_idf(learned, asked)
    options = {"max_features": features, "n_jobs": threads(), "random_state": np.random.RandomState(seed)}
    groves = (RandomForestClassifier(TREES_AT_ONCE, **options) for _ in range(trees // TREES_AT_ONCE))
    return np.sum([grove.fit(known, labels).predict_proba(new) for grove in groves], axis=0)


def _skip_gram(learned: Words, labels: np.ndarray, asked: Words, seed: int, dimensions: int, epochs: int) -> np.ndarray:
    from gensim.models import Word2Vec

    options = {"window": WORD_WINDOW, "epochs": WORD_EPOCHS, "min_count": 2, "seed": seed}
    words = Word2Vec(learned, sg=1, vector_size=dimensions, workers=1, **options).wv  # one worker repeats itself

    def means(texts: Words) -> np.ndarray:
        return normalize([words.get_mean_vector(text) if text else np.zeros(dimensions) for text in texts])

    scaler = StandardScaler().fit(known := means(learned))
    network = MLPClassifier((256,), max_iter=epochs, random_state=seed).fit(scaler.transform(known), labels)
    return network.predict_proba(scaler.transform(means(asked)))


def _mlp(learned: Words, labels: np.ndarray, asked: Words, seed: int, hidden: int, epochs: int) -> np.ndarray:
    known, new = _tf_idf(learned, asked)
    network = MLPClassifier((hidden,), learning_rate_init=MLP_RATE, max_iter=epochs, random_state=seed)
    return network.fit(known, labels).predict_proba(new)


_METHODS: dict[str, Callable[..., np.ndarray]] = {
    "svm": _svm,
    "xgboost": _xgboost,
    "random_forest": _forest,
    "skip_gram": _skip_gram,
    "mlp": _mlp,
}
