"""The stages' functions as Prefect tasks."""

from collections.abc import Callable
from concurrent.futures import Executor
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE

from mathtag.tasks.backfill import merging, planning
from mathtag.tasks.cleaning import shards as cleaning
from mathtag.tasks.corpora import build, echoes, splits
from mathtag.tasks.labeling import history
from mathtag.tasks.labeling import shards as labeling
from mathtag.tasks.scoring import evaluation
from mathtag.tasks.sources import refresh
from mathtag.tasks.taxonomy.load import load_taxonomy
from mathtag.tasks.taxonomy.store import store_taxonomy
from mathtag.tasks.training import choice, models, promotion
from mathtag.tasks.upkeep import retention
from mathtag.warehouse import publish as publishing
from mathtag.warehouse.lake import Lake

P = ParamSpec("P")
R = TypeVar("R")


def _step(function: Callable[P, R], name: str, run_name: str | None = None) -> Task[P, R]:
    # The lake is the cache: its files are named by their inputs.
    options: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False}
    return task(name=name, task_run_name=run_name or name, **options)(function)


def delegated(step: Task[..., R], pool: Executor) -> Task[..., R]:
    """The same task, with its work done in the pool."""

    @wraps(step.fn)  # Prefect reads the signature
    def wait(*arguments: Any, **named: Any) -> R:
        return pool.submit(step.fn, *arguments, **named).result()

    return _step(wait, step.name)


def _taxonomy(lake: Lake) -> str:
    return store_taxonomy(lake, load_taxonomy(lake.project))


taxonomy = _step(_taxonomy, "load taxonomy")
refresh_source = _step(refresh.refresh_source, "read source", "read {source.name}")
clean_shard = _step(cleaning.clean_shard, "clean shard")
assign_splits = _step(splits.assign_splits, "assign splits")
check_labels = _step(echoes.warn_of_echoes, "check new labels")
build_corpora = _step(build.build_corpora, "build corpora")
train_model = _step(models.train_for_project, "train model")
judge_model = _step(promotion.judge, "compare models")
find_model = _step(choice.project_model, "find or make student")
plan_labeling = _step(labeling.plan_labeling, "find unlabeled texts")
label_shard = _step(labeling.label_shard, "label shard")
compact = _step(labeling.compact_predictions, "compact predictions")
evaluate = _step(evaluation.store_evaluation, "evaluate")
record_changes = _step(history.record_changes, "record changes")
publish = _step(publishing.publish, "publish")
prune = _step(retention.prune, "prune")
read_archive = _step(planning.read_archive, "read archive", "read {job.source}")
copy_known = _step(planning.with_known_predictions, "copy known labels")
gather = _step(merging.gather, "merge repeats")
merge = _step(merging.merge, "merge and publish")
