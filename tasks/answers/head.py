"""The learned score: a logistic regression (the head) over an answer's features, fitted to graders' marks."""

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
MIN_MARKS, MAX_MARKS = 30, 20_000


def fit_head(measured: Sequence[Path], encoder: str) -> AnswerHead | None:
    """Fit to files of `records.MEASURED_ANSWERS`, each on its own scale. None if the marks are too few, or all alike.

    It is fitted once without each fold, and once on all rows. A marked answer is scored without its own fold, so no
    score has seen its own mark, and the correlation of scores and marks is that of a cross-validation.
    """
    graded = pa.concat_tables(map(_graded, measured)) if measured else None
    if graded is None or len(graded) < MIN_MARKS or len(graded["credit"].unique()) == 1:
        return None
    credit = graded["credit"].to_numpy()
    features = _feature_matrix(graded)
    folds = _folds(graded, by_question=True)
    remainders = [credit[folds != fold] for fold in range(FOLDS)]
    by_question = all(len(marks) >= MIN_MARKS / 2 and np.ptp(marks) for marks in remainders)
    folds = _folds(graded, by_question)
    weights = [_fit(features[folds != fold], credit[folds != fold]) for fold in range(FOLDS + 1)]
    return AnswerHead(encoder=encoder, marks=len(graded), by_question=by_question, weights=weights)


def with_scores(head: AnswerHead | None, rows: pa.Table) -> pa.Table:
    """Rows of `records.MEASURED_ANSWERS` with `learned_score` and `overall_score`, which a reject does not get."""
    learned = pc.if_else(rows["reason"].is_null(), _learned_scores(head, rows), None)
    overall = pc.coalesce(pc.if_else(rows["equivalent"], 100.0, 0.0), learned, rows["semantic_score"])
    return rows.append_column("learned_score", learned).append_column("overall_score", overall)


def _learned_scores(head: AnswerHead | None, rows: pa.Table) -> pa.Array:
    """Scores from 0 to 100 for rows of `records.MEASURED_ANSWERS`. A blank answer has no features, and gets 0."""
    if not head:
        return pa.nulls(len(rows), pa.float64())
    weights = np.array(head.weights)[np.where(rows["mark"].is_valid(), _folds(rows, head.by_question), FOLDS)]
    log_odds = (_feature_matrix(rows) * weights[:, :-1]).sum(1) + weights[:, -1]
    return pa.array(np.where(rows["features"].is_valid(), (50 + 50 * np.tanh(log_odds / 2)).round(2), 0.0))


def answer_ids(rows: pa.Table) -> pa.ChunkedArray:
    return pc.coalesce(rows["answer_id"], rows["position"].cast(pa.string()))


def _graded(measured: Path) -> pa.Table:
    with connect() as connection:
        expose(connection, "measured", [measured])
        return connection.sql(sql.read("answers/graded"), params={"max_marks": MAX_MARKS}).to_arrow_table()


def _folds(rows: pa.Table, by_question: bool) -> np.ndarray:
    names = rows["topic"] if by_question else answer_ids(rows)
    return np.array([int(digest(name), 16) % FOLDS for name in names.to_pylist()], int)


def _feature_matrix(rows: pa.Table) -> np.ndarray:
    return np.array([row or [0] * FEATURES for row in rows["features"].to_pylist()], float).reshape(-1, FEATURES)


def _fit(features: np.ndarray, credit: np.ndarray) -> list[float]:
    """Weights, then a bias. An answer with 80% of the credit counts as 0.8 of a right one, and 0.2 of a wrong one."""
    from sklearn.linear_model import LogisticRegression  # noqa: PLC0415 - slow to import, and most runs fit nothing

    if not len(credit):
        return [0.0] * (FEATURES + 1)
    mean = features.mean(0)
    spread = np.maximum(features.std(0), 0.1)
    credit = credit.clip(0.001, 0.999)
    twice = np.tile((features - mean) / spread, (2, 1))
    model = LogisticRegression(C=0.05, max_iter=1000)
    model.fit(twice, np.repeat([1, 0], len(credit)), np.concatenate([credit, 1 - credit]))
    weights = model.coef_[0] / spread
    return [*weights.tolist(), float(model.intercept_[0] - weights @ mean)]
