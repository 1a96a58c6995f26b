"""Running one job, and keeping what it predicts."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from mathtag.core.files import remove
from mathtag.core.framework import Framework
from mathtag.core.records import KINDS
from mathtag.model.examples import Example, best_ranks, label_matrix, texts_of, wording_examples
from mathtag.tasks.experiment.study import Job, Study

TOP = 3


def run_job(study: Study, job: Job) -> float:
    """Returns its seconds."""
    study.lake.check_release()
    started, facts = time.monotonic(), _outcome(study, job)
    study.keep(job, facts | {"seconds": (seconds := time.monotonic() - started)})
    if job.method != "mlm":
        remove(study.checkpoints(job))
    return seconds


def _outcome(study: Study, job: Job) -> dict[str, Any]:
    held_out = {kind: (study.rows(kind, "validation"), study.rows(kind, "test")) for kind in _kinds(job)}
    texts = {kind: texts_of(validation + test) for kind, (validation, test) in held_out.items() if test}
    facts: dict[str, Any] = {}
    if job.kind and job.method in study.budget.grids:
        from mathtag.tasks.experiment.baselines import baseline_scores

        examples = wording_examples(study.framework()) + study.rows(job.kind, "train")
        scores = {
            job.kind: baseline_scores(job.method, study.framework(), examples, texts[job.kind], job.seed, job.settings)
        }
    else:
        from mathtag.tasks.experiment import encoders  # it brings torch

        if job.method == "mlm":
            return encoders.adapted(study, job)
        scorer, facts = (encoders.finetuned if job.kind else encoders.default)(study, job)
        scores = {kind: scorer(kind, texts[kind]) for kind in texts}
    return facts | {"kinds": {kind: _predictions(scores[kind], held_out[kind][0], study.framework()) for kind in texts}}


def _kinds(job: Job) -> Sequence[str]:
    return [job.kind] if job.kind else KINDS if job.method == "default" else []


def _predictions(scores: np.ndarray, validation: list[Example], framework: Framework) -> dict[str, Any]:
    """The validation rows come first. Only their score chooses between trials."""
    ranks = best_ranks(scores[: len(validation)], label_matrix(validation, framework))
    first = np.argsort(-scores[len(validation) :], axis=1, kind="stable")[:, :TOP]
    return {
        "validation_mrr": float((1 / ranks).mean()) if validation else None,
        "codes": [" ".join(codes) for codes in np.array(framework.codes)[first]],
    }
