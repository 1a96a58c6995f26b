"""The stages' functions as Prefect tasks."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE

from mathtag.core.project import Project
from mathtag.tasks.cleaning import shards as cleaning
from mathtag.tasks.corpora import build, echoes, splits
from mathtag.tasks.labeling import shards as labeling
from mathtag.tasks.scoring import evaluation
from mathtag.tasks.sources import raw
from mathtag.tasks.taxonomy.load import load_taxonomy
from mathtag.tasks.taxonomy.store import store_taxonomy
from mathtag.tasks.training import models
from mathtag.warehouse import publish as publishing
from mathtag.warehouse.lake import Lake

P = ParamSpec("P")
R = TypeVar("R")


def _step(function: Callable[P, R], name: str, **options: Any) -> Task[P, R]:
    # The lake is the cache: its files are named by their inputs.
    return task(name=name, cache_policy=NO_CACHE, persist_result=False, **options)(function)


def _taxonomy(project: Project) -> str:
    return store_taxonomy(Lake(project), load_taxonomy(project))


taxonomy = _step(_taxonomy, "load taxonomy")
read_source = _step(raw.store_raw, "read source", task_run_name="read {source.name}")
clean_shard = _step(cleaning.clean_shard, "clean shard")
sort_out = _step(cleaning.sort_out, "merge repeats", task_run_name="merge repeats of {source.name}")
assign_splits = _step(splits.assign_splits, "assign splits")
check_labels = _step(echoes.warn_of_echoes, "check new labels")
build_corpora = _step(build.build_corpora, "build corpora")
train_model = _step(models.train_for_project, "train model")
plan_labeling = _step(labeling.plan_labeling, "find unlabeled texts")
label_shard = _step(labeling.label_shard, "label shard")
evaluate = _step(evaluation.store_evaluation, "evaluate")
publish = _step(publishing.publish, "publish")
