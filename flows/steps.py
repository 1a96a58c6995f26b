"""The stages' functions as Prefect tasks."""

import inspect
import traceback
from collections.abc import Callable
from concurrent.futures import Executor
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE

from mathtag.core.errors import MathtagError, first_line
from mathtag.core.urls import hide_secrets
from mathtag.tasks.backfill import merging, planning
from mathtag.tasks.corpora import build, splits
from mathtag.tasks.evaluation import accuracy as evaluation
from mathtag.tasks.ingest import cleaning, refresh
from mathtag.tasks.ingest.repair import repaired
from mathtag.tasks.labeling import history
from mathtag.tasks.labeling import shards as labeling
from mathtag.tasks.taxonomy.store import update_taxonomy
from mathtag.tasks.training import choice, models, promotion
from mathtag.warehouse import publish as publishing
from mathtag.warehouse import retention

P = ParamSpec("P")
R = TypeVar("R")


def as_step(function: Callable[P, R], name: str, run_name: str | None = None) -> Task[P, R]:
    @wraps(function)
    def step(*arguments: P.args, **named: P.kwargs) -> R:
        try:
            return function(*arguments, **named)
        except Exception as error:
            # Prefect stores an error's text and its traceback, where a library may have quoted a URL.
            trace = traceback.format_exc()
            if hide_secrets(trace) == trace:
                raise
            if isinstance(error, MathtagError):
                raise error from None
            raise MathtagError(f"{type(error).__name__}: {first_line(error)}") from None

    # The lake is the cache: its files are named by their inputs.
    options: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False}
    return task(name=name, task_run_name=run_name or name, **options)(step)


def delegated(step: Task[..., R], pool: Executor) -> Task[..., R]:
    """The same task, with its work done in the pool."""

    @wraps(step.fn)  # Prefect reads the signature
    def wait(*arguments: Any, **named: Any) -> R:
        return pool.submit(inspect.unwrap(step.fn), *arguments, **named).result()

    return as_step(wait, step.name)


taxonomy = as_step(update_taxonomy, "load taxonomy")
repair = as_step(repaired, "check the lake")
refresh_source = as_step(refresh.refresh_source, "read source", "read {source.name}")
clean_shard = as_step(cleaning.clean_shard, "clean shard")
assign_splits = as_step(splits.assign_splits, "assign splits")
build_corpora = as_step(build.build_corpora, "build corpora")
train_model = as_step(models.train_for_project, "train model")
judge_model = as_step(promotion.judge, "compare models")
find_model = as_step(choice.project_model, "find or make student")
plan_labeling = as_step(labeling.plan_labeling, "find unlabeled texts")
label_shard = as_step(labeling.label_shard, "label shard")
add_predictions = as_step(labeling.add_predictions, "add predictions")
evaluate = as_step(evaluation.store_evaluation, "evaluate")
record_changes = as_step(history.record_changes, "record changes")
publish = as_step(publishing.publish, "publish")
prune = as_step(retention.prune, "prune")
read_archive = as_step(planning.read_archive, "read archive", "read {job.source}")
copy_known = as_step(planning.with_known_predictions, "copy known labels")
gather = as_step(merging.gather, "merge repeats")
merge = as_step(merging.merge, "merge and publish")
