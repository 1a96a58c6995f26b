"""The three methods with a transformer: BASE, TAPT and mathtag's default."""

from dataclasses import asdict
from timeit import repeat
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
from mathtag.model.training.tapt import adapt
from mathtag.model.training.train import reading_for, train_classifier
from mathtag.tasks.experiment.study import Job, Study

Facts = dict[str, Any]


def train_and_score(study: Study, job: Job, texts: dict[str, list[str]]) -> tuple[dict[str, np.ndarray], Facts]:
    """Every standard's score for each kind's texts, and facts about the training. A pre-training has no scores."""
    if job.method == "default":
        return _default_method(study, job, texts)
    recipe = study.recipe(job)
    framework = study.framework()
    checkpoints = Checkpoints.resume(study.checkpoints(job), [job.method]).of(job.method)
    encoder = _load(study, recipe)
    facts: Facts = {"encoder": recipe.encoder}
    if job.corpus:
        # The pre-training stores its weights here, and the jobs that start from them only load them.
        shared = Checkpoints(study.checkpoints(Job("mlm", None, job.corpus, job.seed))).of("mlm")
        corpus = texts_of(study.corpora.texts(job.corpus, recipe))
        facts |= _tapt_facts(asdict(adapt(encoder, corpus, framework, (), recipe, shared)))
    if not job.kind:
        return {}, facts
    torch.manual_seed(job.seed)
    train, validation = (study.rows(job.kind, split) for split in ("train", "validation"))
    # As in the paper, the standards' own wording is an example only among the descriptions.
    repeats = int(job.kind == "description")
    data = TrainingData(framework, [job.kind], wording_examples(framework), [], train, validation, "", [], (), repeats)
    tuned = finetune(encoder, data, recipe, checkpoints)
    vectors = encoder.vectors(Texts(texts[job.kind]))
    return {job.kind: tuned.head.finished().scores(vectors)}, facts | {"steps": tuned.report.steps}


def _default_method(study: Study, job: Job, texts: dict[str, list[str]]) -> tuple[dict[str, np.ndarray], Facts]:
    recipe = study.recipe(job)
    data = training_data("all", study.framework(), study.corpora.own_rows(recipe), recipe)
    checkpoints = Checkpoints.resume(study.checkpoints(job), [job.method]).of(job.method)
    classifier, card = train_classifier(data, recipe, _device(study), checkpoints)
    scores = {}
    for kind, kind_texts in texts.items():
        batch = Texts(kind_texts)
        parts = classifier.scores(batch, classifier.vectors(batch), kind, [None] * len(kind_texts))
        scores[kind] = classifier.blends[kind].probabilities(parts)
    return scores, _tapt_facts(card["tapt"]) | {"encoder": recipe.encoder, "steps": card["finetuning"]["steps"]}


def seconds_per_character(study: Study, recipe: Recipe) -> float:
    """Time a forward pass of the recipe's encoder on this machine."""
    encoder = _load(study, recipe)
    texts = [text[:100] for _, text in study.framework().wordings()[:64]]
    seconds = repeat(lambda: encoder.vectors(Texts(texts)), number=1, repeat=2)  # the first pass warms it up
    return min(seconds) / sum(map(len, texts))


def _load(study: Study, recipe: Recipe) -> Encoder:
    torch.manual_seed(recipe.seed)
    return Encoder.load(recipe.encoder, reading_for(recipe, recipe.max_length), _device(study))


def _device(study: Study) -> torch.device:
    return torch.device(choose_device(study.lake.project.settings.train.device))


def _tapt_facts(report: dict[str, Any]) -> Facts:
    accuracies = {"mlm_accuracy_before": report["mlm_accuracy_before"], "mlm_accuracy": report["mlm_accuracy_after"]}
    return {"tapt_steps": report["steps"]} | accuracies
