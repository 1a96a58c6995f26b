"""The five methods without a transformer. Each takes texts as lists of word stems, and scores every standard."""

import warnings
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from gensim.models import Word2Vec
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import LinearSVC

from mathtag.core.parallel import threads
from mathtag.model.examples import label_matrix, wording_examples
from mathtag.model.parts.linear import stems
from mathtag.tasks.experiment.study import Job, Study

Stems = list[list[str]]


def train_and_score(
    study: Study, job: Job, texts: dict[str, list[str]]
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The standards' wording gives each one an example. An example with several labels is shown once with each."""
    assert job.kind
    framework = study.framework()
    examples = wording_examples(framework) + study.rows(job.kind, "train")
    rows, labels = label_matrix(examples, framework).nonzero()
    settings = dict(job.settings)
    characters = settings.pop("characters")
    train = [stems(examples[row].text[:characters]) for row in rows.tolist()]
    test = [stems(text[:characters]) for text in texts[job.kind]]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the epochs are a setting
        return {job.kind: _METHODS[job.method](train, labels, test, job.seed, **settings)}, {}


def _tf_idf(terms: Callable[[list[str]], list[str]] = list, max_features: int = 5000) -> TfidfVectorizer:
    return TfidfVectorizer(analyzer=terms, sublinear_tf=True, max_features=max_features, dtype=np.float32)


def _svm(train: Stems, labels: np.ndarray, test: Stems, seed: int, c: float) -> np.ndarray:
    with_pairs = _tf_idf(lambda words: words + [" ".join(pair) for pair in pairwise(words)], 100_000)
    svm = LinearSVC(C=c, dual=True, tol=0.1, random_state=seed)
    return make_pipeline(with_pairs, svm).fit(train, labels).decision_function(test)


def _xgboost(train: Stems, labels: np.ndarray, test: Stems, seed: int, rounds: int, depth: int) -> np.ndarray:
    from xgboost import XGBClassifier  # noqa: PLC0415 - it needs OpenMP, which the other methods do not

    model = XGBClassifier(
        n_estimators=rounds,
        max_depth=depth,
        tree_method="exact",  # on sparse rows, many times as fast as histograms
        # Among 385 standards a row weighs about 0.005, so the usual minimum weight of 1 would allow no rare word.
        min_child_weight=0.005,
        colsample_bytree=0.3,
        base_score=0.5,
        n_jobs=threads(),
        random_state=seed,
    )
    return make_pipeline(_tf_idf(), model).fit(train, labels).predict(test, output_margin=True)


def _forest(train: Stems, labels: np.ndarray, test: Stems, seed: int, trees: int, features: Any) -> np.ndarray:
    """Ten trees at a time: each node keeps a share of every standard, so a whole forest would take gigabytes."""
    ten = RandomForestClassifier(10, max_features=features, n_jobs=threads(), random_state=np.random.RandomState(seed))
    model = make_pipeline(_tf_idf(), ten)
    return np.sum([model.fit(train, labels).predict_proba(test) for _ in range(trees // 10)], axis=0)


def _skip_gram(train: Stems, labels: np.ndarray, test: Stems, seed: int, dimensions: int, epochs: int) -> np.ndarray:
    # Only with one worker does a seed give the same vectors each time.
    words = Word2Vec(train, sg=1, vector_size=dimensions, window=8, epochs=20, min_count=2, seed=seed, workers=1).wv

    def mean_vectors(texts: Stems) -> np.ndarray:
        return normalize([words.get_mean_vector(text) if text else np.zeros(dimensions) for text in texts])

    model = make_pipeline(StandardScaler(), MLPClassifier((256,), max_iter=epochs, random_state=seed))
    return model.fit(mean_vectors(train), labels).predict_proba(mean_vectors(test))


def _mlp(train: Stems, labels: np.ndarray, test: Stems, seed: int, hidden: int, epochs: int) -> np.ndarray:
    # The rate is ten times scikit-learn's, which would need hundreds of epochs.
    network = MLPClassifier((hidden,), learning_rate_init=0.01, max_iter=epochs, random_state=seed)
    return make_pipeline(_tf_idf(), network).fit(train, labels).predict_proba(test)


_METHODS: Any = {"svm": _svm, "xgboost": _xgboost, "random_forest": _forest, "skip_gram": _skip_gram, "mlp": _mlp}
