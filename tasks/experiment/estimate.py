"""How long jobs will take. The encoder is timed on this machine; the other parts have costs from two slow cores."""

import math
import random
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from mathtag.core import progress
from mathtag.core.project import Project
from mathtag.model.encoders.reading import Reading
from mathtag.model.examples import texts_of, wording_examples
from mathtag.model.presets import Recipe
from mathtag.model.training.data import training_data
from mathtag.tasks.experiment.budgets import cut_for, with_settings
from mathtag.tasks.experiment.plan import Plan
from mathtag.tasks.experiment.request import METHODS, Request
from mathtag.tasks.experiment.study import Job, Study, open_study
from mathtag.warehouse.lake import Lake

# Seconds for a million characters, times each of the named settings.
BASELINE_COSTS: dict[str, tuple[float, tuple[str, ...]]] = {
    "svm": (8, ()),
    "xgboost": (1, ("rounds", "depth")),
    "random_forest": (0.1, ("trees",)),
    "skip_gram": (0.6, ("epochs",)),
    "mlp": (1, ("epochs",)),
}
JOB_SECONDS, LINEAR_MODEL_SECONDS = 2, 60
# A training pass costs so many forward ones, and TAPT's so many more for its vocabulary.
BACKWARD, MASKED = 3, 1.5
SAMPLED, TIMED = 200, 64


class Estimates:
    def __init__(self, study: Study) -> None:
        self.study = study
        self._texts = cache(lambda kind, split: texts_of(study.rows(kind, split)))
        self._corpus = cache(lambda name: texts_of(study.corpora.texts(name, study.budget.encoding)))
        self._timed = cache(self._time)
        self.seconds = cache(lambda job: JOB_SECONDS + self._work(job))

    @cached_property
    def _wording(self) -> list[str]:
        return texts_of(wording_examples(self.study.framework()))

    @cached_property
    def _default(self) -> float:
        recipe = self.study.budget.default
        data = training_data("all", self.study.framework(), self.study.corpora.own_rows(recipe), recipe)
        examples, repeats = texts_of(data.examples), data.repeats(recipe.own_repeats)
        shown = [text for text, times in zip(examples, repeats, strict=True) for _ in range(times)]
        tuning = self._tuning(recipe, examples + texts_of(data.validation), shown)
        return self._tapt(recipe, data.tapt_texts) + tuning + LINEAR_MODEL_SECONDS

    def _work(self, job: Job) -> float:
        recipe = self.study.budget.encoding
        if job.method == "default":
            return self._default
        if not job.kind:
            assert job.corpus
            return self._tapt(self.study.budget.adapting(job.corpus), self._corpus(job.corpus))
        train = self._texts(job.kind, "train")
        if job.method in BASELINE_COSTS:
            cost, factors = BASELINE_COSTS[job.method]
            characters = sum(min(len(text), job.settings["characters"]) for text in self._wording + train)
            return cost * characters / 1e6 * math.prod(job.settings[one] for one in factors)
        read = self._wording + train + self._texts(job.kind, "validation") + self._texts(job.kind, "test")
        shown = self._wording + train if job.kind == "description" else train
        return self._tuning(cut_for(with_settings(recipe, 0, job.settings), [job.kind]), read, shown)

    def _tapt(self, recipe: Recipe, corpus: Sequence[str]) -> float:
        rows = recipe.tapt_steps * recipe.batch_size
        return rows * self._tokens_a_text(recipe, corpus) * BACKWARD * MASKED * self._timed(recipe.encoder)[1]

    def _tuning(self, recipe: Recipe, read: Sequence[str], shown: Sequence[str]) -> float:
        """Early stopping may end it sooner."""
        rows = min(recipe.epochs * len(shown), (recipe.max_steps or math.inf) * recipe.batch_size)
        trained = min(rows * self._tokens_a_text(recipe, shown), recipe.max_tokens or math.inf)
        encoded = len(read) * self._tokens_a_text(recipe, read) * (1 + recipe.tuned_share)
        return (encoded + trained * BACKWARD * recipe.tuned_share) * self._timed(recipe.encoder)[1]

    def _tokens_a_text(self, recipe: Recipe, texts: Sequence[str]) -> float:
        encoder = replace(self._timed(recipe.encoder)[0], reading=Reading("mean", recipe.max_length))
        rows = encoder.tokenize(random.Random(0).sample(texts, min(SAMPLED, len(texts))))
        return sum(map(len, rows)) / max(1, len(rows))

    def _time(self, name: str) -> tuple[Any, float]:
        """An encoder without its network, and its seconds a token."""
        import torch

        from mathtag.model.encoders.devices import choose_device
        from mathtag.model.encoders.torch_encoder import Encoder

        with progress.bar(f"Timing {name}", None):
            device = torch.device(choose_device(self.study.lake.project.settings.train.device))
            encoder = Encoder.load(name, Reading("mean", 128), device)
            rows, took = encoder.tokenize(self._wording[:TIMED]), []
            for _ in range(2):  # the first pass warms it up
                started = time.monotonic()
                encoder.embed(rows).cpu()
                took.append(time.monotonic() - started)
        return replace(encoder, network=None), min(took) / sum(map(len, rows))


def in_words(seconds: float) -> str:
    for unit, size, least in (("days", 86_400, 2), ("hours", 3600, 2), ("minutes", 60, 1.5)):
        if seconds >= least * size:
            return f"about {seconds / size:,.{0 if unit == 'minutes' else 1}f} {unit}"
    return "a minute or so"


def forecast(plan: Plan, estimates: Estimates) -> str:
    jobs, done = plan.jobs(), plan.cells_done()
    cells = f"The study {plan.study.experiment_id} has {len(plan.cells):,} cell(s)"
    cells += f", {done:,} of them done" if done else ""
    return f"{cells}." + (
        f" Its {len(jobs):,} job(s) should take {in_words(sum(map(estimates.seconds, jobs)))} on this machine."
        if jobs
        else ""
    )


def plan_experiment(project: Project, request: Request) -> dict[str, Any]:
    with open_study(Lake(project), request.budget_for(project), request.fresh, only_looking=True) as study:
        plan, estimates, seconds = Plan.of(study, request), Estimates(study), defaultdict(list)
        for job in plan.jobs():
            seconds["tapt" if job.method == "mlm" else job.method].append(estimates.seconds(job))
        return {
            "experiment_id": study.experiment_id,
            "cells": len(plan.cells),
            "cells_done": plan.cells_done(),
            "seconds": round(sum(map(sum, seconds.values()))),
            "methods": [
                {"method": name, "jobs": len(seconds[name]), "seconds": round(sum(seconds[name]))}
                for name in METHODS
                if name in seconds
            ],
            "sentence": forecast(plan, estimates),
        }
