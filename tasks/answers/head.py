"""The learned score: a logistic head over an answer's features, fitted to graders' marks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mathtag import sql
from mathtag.core.files import digest
from mathtag.tasks.answers.measures import FEATURES
from mathtag.warehouse.database import connect, expose
from mathtag.warehouse.manifest import AnswerHead

FOLDS = 10
FEWEST_MARKS, MOST_MARKS = 30, 20_000
STRENGTH = 0.05


def fit_head(measured: Sequence[Path], encoder: str) -> AnswerHead | None:
    """From files of `records.MEASURED_ANSWERS`, each on its own scale. None with too few marks, or all alike.

    Beside the head of all rows there is one without each fold. A marked answer is scored by the one without its own,
    so no score has seen its own mark, and its correlation with the marks is that of a cross-validation.
    """
    graded = pa.concat_tables(map(_graded, measured)) if measured else None
    if graded is None or len(graded) < FEWEST_MARKS or not np.ptp(credit := graded["credit"].to_numpy()):
        return None
    features, folds = _matrix(graded), _folds(graded, by_question=True)
    rests = [credit[folds != fold] for fold in range(FOLDS)]
    by_question = all(2 * len(rest) >= FEWEST_MARKS and np.ptp(rest) for rest in rests)
    folds = _folds(graded, by_question)
    weights = [_fitted(features[folds != fold], credit[folds != fold]) for fold in range(FOLDS + 1)]
    return AnswerHead(encoder=encoder, marks=len(graded), by_question=by_question, weights=weights)


def learned_scores(head: AnswerHead | None, rows: pa.Table) -> pa.Array:
    """From 0 to 100, for rows of `records.MEASURED_ANSWERS`. A blank answer has no features, and gets 0."""
    if not head:
        return pa.nulls(len(rows), pa.float64())
    own = _folds(rows, head.by_question)
    weights = np.array(head.weights)[np.where(rows["mark"].is_valid(), own, FOLDS)]
    odds = (_matrix(rows) * weights[:, :-1]).sum(1) + weights[:, -1]
    return pa.array(np.where(rows["features"].is_valid(), (50 + 50 * np.tanh(odds / 2)).round(2), 0.0))


def _graded(measured: Path) -> pa.Table:
    with connect() as connection:
        expose(connection, "measured", [measured])
        return connection.sql(sql.read("answers/graded"), params={"most": MOST_MARKS}).to_arrow_table()


def _folds(rows: pa.Table, by_question: bool) -> np.ndarray:
    names = rows["topic"] if by_question else pc.coalesce(rows["answer_id"], rows["position"].cast(pa.string()))
    return np.array([int(digest(name), 16) % FOLDS for name in names.to_pylist()], int)


def _matrix(rows: pa.Table) -> np.ndarray:
    return np.array([one or [0] * FEATURES for one in rows["features"].to_pylist()], float).reshape(-1, FEATURES)


def _fitted(features: np.ndarray, credit: np.ndarray) -> list[float]:
    """Weights, then a bias. An answer with 80% of the credit counts as 0.8 of a right one, and 0.2 of a wrong one."""
    from sklearn.linear_model import LogisticRegression

    if not len(credit):
        return [0.0] * (FEATURES + 1)
    mean, spread = features.mean(0), np.maximum(features.std(0), 0.1)
    credit, scaled = credit.clip(0.001, 0.999), (features - mean) / spread
    model = LogisticRegression(C=STRENGTH, max_iter=1000)
    model.fit(np.vstack([scaled, scaled]), np.repeat([1, 0], len(credit)), np.concatenate([credit, 1 - credit]))
    weights = model.coef_[0] / spread
    return [*weights.tolist(), float(model.intercept_[0] - weights @ mean)]
