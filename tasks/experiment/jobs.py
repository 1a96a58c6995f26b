"""Running one job of a study, and storing what it predicts."""

import time
from typing import Any

import numpy as np

from mathtag.core.files import remove
from mathtag.model.examples import best_ranks, label_matrix, texts_of
from mathtag.tasks.experiment.study import Job, Study


def run_job(study: Study, job: Job) -> float:
    """Train, predict the validation and test rows, and store the outcome. Returns the seconds that it took."""
    study.lake.check_release()
    started = time.monotonic()
    if job.method in study.budget.grids:
        from mathtag.tasks.experiment.baselines import train_and_score  # noqa: PLC0415 - it imports gensim
    else:
        from mathtag.tasks.experiment.encoders import train_and_score  # noqa: PLC0415 - it imports torch
    kinds = [kind for kind in job.kinds if study.rows(kind, "test")]
    texts = {kind: texts_of(study.rows(kind, "validation") + study.rows(kind, "test")) for kind in kinds}
    scores, facts = train_and_score(study, job, texts)
    predictions = {kind: _predictions(study, kind, scores[kind]) for kind in scores}
    seconds = time.monotonic() - started
    study.save_outcome(job, facts | {"kinds": predictions, "seconds": seconds})
    if job.method != "mlm":  # whose checkpoint has the weights that other jobs start from
        remove(study.checkpoints(job))
    return seconds


def _predictions(study: Study, kind: str, scores: np.ndarray) -> dict[str, Any]:
    """The mean reciprocal rank on the validation rows, which come first, and each test row's three best codes."""
    framework = study.framework()
    validation = study.rows(kind, "validation")
    ranks = best_ranks(scores[: len(validation)], label_matrix(validation, framework))
    best = np.argsort(-scores[len(validation) :], axis=1, kind="stable")[:, :3]
    return {
        "validation_mrr": float((1 / ranks).mean()) if validation else None,
        "codes": [" ".join(codes) for codes in np.array(framework.codes)[best]],
    }
