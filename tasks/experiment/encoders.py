"""The three methods with a transformer: BASE, TAPT and mathtag's default."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from mathtag.model.encoders.devices import choose_device
from mathtag.model.encoders.torch_encoder import Encoder
from mathtag.model.examples import texts_of, wording_examples
from mathtag.model.presets import Recipe
from mathtag.model.texts import Texts
from mathtag.model.training.checkpoints import Checkpoints
from mathtag.model.training.data import TrainingData, training_data
from mathtag.model.training.finetune import finetune
from mathtag.model.training.tapt import TaptReport, adapt
from mathtag.model.training.train import reading_for, train_classifier
from mathtag.tasks.experiment.budgets import cut_for, with_settings
from mathtag.tasks.experiment.plan import adaptation
from mathtag.tasks.experiment.study import Job, Study

Scorer = Callable[[str, Sequence[str]], np.ndarray]
"""Scores every standard for texts of a kind."""
Facts = dict[str, Any]


def adapted(study: Study, job: Job) -> Facts:
    """Leaves the weights in the job's checkpoints, for each cell that starts from them."""
    assert job.corpus
    recipe = study.budget.adapting(job.corpus, job.seed)
    encoder, checkpoints = _loaded(study, recipe), _checkpoints(study, job)
    return _tapt_facts(
        adapt(encoder, texts_of(study.corpora.texts(job.corpus, recipe)), study.framework(), (), recipe, checkpoints)
    )


def finetuned(study: Study, job: Job) -> tuple[Scorer, Facts]:
    assert job.kind
    recipe = cut_for(with_settings(study.budget.encoding, job.seed, job.settings), [job.kind])
    encoder, facts = _loaded(study, recipe), {}
    if job.corpus:
        # Other cells read these at the same time, so they are not tidied as a resumed job's are.
        shared = Checkpoints(study.checkpoints(stage := adaptation(job.corpus, job.seed))).of(stage.method)
        facts = _tapt_facts(
            adapt(encoder, texts_of(study.corpora.texts(job.corpus, recipe)), study.framework(), (), recipe, shared)
        )
    torch.manual_seed(job.seed)
    train, validation = study.rows(job.kind, "train"), study.rows(job.kind, "validation")
    # As in the paper, the standards' own wording is among the descriptions alone.
    repeats = int(job.kind == "description")
    data = TrainingData(
        study.framework(), [job.kind], wording_examples(study.framework()), [], train, validation, "", [], (), repeats
    )
    tuned = finetune(encoder, data, recipe, _checkpoints(study, job))
    head = tuned.head.finished()
    facts |= {"encoder": recipe.encoder, "steps": tuned.report.steps}
    return lambda _, texts: head.scores(encoder.vectors(Texts(list(texts)))), facts


def default(study: Study, job: Job) -> tuple[Scorer, Facts]:
    recipe = replace(study.budget.default, seed=job.seed)
    data = training_data("all", study.framework(), study.corpora.own_rows(recipe), recipe)
    classifier, card = train_classifier(data, recipe, _device(study), _checkpoints(study, job))

    def scores(kind: str, written: Sequence[str]) -> np.ndarray:
        texts, no_hints = Texts(list(written)), [None] * len(written)
        return classifier.blends[kind].probabilities(
            classifier.scores(texts, classifier.vectors(texts), kind, no_hints)
        )

    card["tapt"].pop("corpus")
    return scores, _tapt_facts(TaptReport(**card["tapt"])) | {
        "encoder": recipe.encoder,
        "steps": card["finetuning"]["steps"],
    }


def _device(study: Study) -> torch.device:
    return torch.device(choose_device(study.lake.project.settings.train.device))


def _loaded(study: Study, recipe: Recipe) -> Encoder:
    torch.manual_seed(recipe.seed)
    return Encoder.load(recipe.encoder, reading_for(recipe, recipe.max_length), _device(study))


def _checkpoints(study: Study, job: Job) -> Checkpoints:
    return Checkpoints.resume(study.checkpoints(job), [job.method]).of(job.method)


def _tapt_facts(report: TaptReport) -> Facts:
    accuracies = {"mlm_accuracy_before": report.mlm_accuracy_before, "mlm_accuracy": report.mlm_accuracy_after}
    return {"tapt_steps": report.steps} | accuracies
