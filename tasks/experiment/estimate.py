"""A rough estimate of a study's time. An encoder is timed on this machine; the other costs are from two slow cores."""

import math
from functools import cache
from typing import Any

import numpy as np

from mathtag.core.project import Project
from mathtag.core.words import counted
from mathtag.model.examples import starter_examples, wording_examples
from mathtag.tasks.experiment.plan import Plan
from mathtag.tasks.experiment.request import METHODS, Request
from mathtag.tasks.experiment.study import Job, Study, open_study
from mathtag.warehouse.lake import Lake

# Seconds for a million characters, and for each round, level, tree or epoch that the settings ask for.
BASELINE_SECONDS = {"svm": 8, "xgboost": 1, "random_forest": 0.1, "skip_gram": 0.6, "mlp": 1}
JOB_SECONDS, LINEAR_MODEL_SECONDS = 2, 60
# What training on a text costs, in forward passes.
FINETUNING_PASSES, TAPT_PASSES = 3, 4.5
CHARACTERS_PER_TOKEN = 4


class Estimates:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.seconds = cache(self._seconds)
        self._wording = wording_examples(study.framework())
        self._rows = cache(study.rows)
        self._seconds_per_character: dict[str, float] = {}

    def _seconds(self, job: Job) -> float:
        rows = [row for kind in job.kinds for row in self._rows(kind, "train")] or self._wording
        if job.method in BASELINE_SECONDS:
            characters = sum(len(row.text[: job.settings["characters"]]) for row in self._wording + rows)
            repeats = math.prod(job.settings.get(name, 1) for name in ("rounds", "depth", "trees", "epochs"))
            return JOB_SECONDS + BASELINE_SECONDS[job.method] * repeats * characters / 1e6
        from mathtag.tasks.experiment.encoders import seconds_per_character  # noqa: PLC0415 - it imports torch

        recipe = self.study.recipe(job)
        if recipe.encoder not in self._seconds_per_character:
            self._seconds_per_character[recipe.encoder] = seconds_per_character(self.study, recipe)
        if job.method == "default":
            rows = rows + starter_examples()
        passes = 0.0
        if job.method in ("mlm", "default"):
            passes += TAPT_PASSES * recipe.tapt_steps * recipe.batch_size
        if job.method != "mlm":
            trained = min(recipe.epochs * len(rows), (recipe.max_steps or math.inf) * recipe.batch_size)
            passes += 2 * len(self._wording + rows) + FINETUNING_PASSES * recipe.tuned_share * trained
        length = np.mean([min(len(row.text), CHARACTERS_PER_TOKEN * recipe.max_length) for row in rows])
        fixed = LINEAR_MODEL_SECONDS if job.method == "default" else JOB_SECONDS
        return fixed + passes * float(length) * self._seconds_per_character[recipe.encoder]


def in_words(seconds: float) -> str:
    if seconds >= 2 * 86_400:
        return f"about {seconds / 86_400:,.1f} days"
    if seconds >= 2 * 3600:
        return f"about {seconds / 3600:.1f} hours"
    return f"about {seconds / 60:.0f} minutes" if seconds >= 90 else "a minute or so"


def forecast(plan: Plan, estimates: Estimates) -> str:
    """A sentence or two on what a study has left to do."""
    text = f"The study {plan.study.experiment_id} has {counted(len(plan.cells), 'cell')}"
    text += f", {plan.cells_done():,} of them done." if plan.cells_done() else "."
    seconds = [estimates.seconds(job) for job in plan.jobs()]
    if seconds:
        text += f" Its {counted(len(seconds), 'job')} should take {in_words(sum(seconds))} on this machine."
    return text


def plan_experiment(project: Project, request: Request) -> dict[str, Any]:
    """The result of `experiment --dry-run`: the jobs that are left and their seconds, by method."""
    with open_study(Lake(project), request.budget_for(project), request.fresh, dry_run=True) as study:
        plan = Plan.of(study, request)
        estimates = Estimates(study)
        seconds: dict[str, list[float]] = {method: [] for method in METHODS}
        for job in plan.jobs():
            seconds["tapt" if job.method == "mlm" else job.method].append(estimates.seconds(job))
        return {
            "experiment_id": study.experiment_id,
            "cells": len(plan.cells),
            "cells_done": plan.cells_done(),
            "seconds": round(sum(map(sum, seconds.values()))),
            "methods": [
                {"method": name, "jobs": len(jobs), "seconds": round(sum(jobs))}
                for name, jobs in seconds.items()
                if jobs
            ],
            "sentence": forecast(plan, estimates),
        }
