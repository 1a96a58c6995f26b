"""The stages' functions as Prefect tasks."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from prefect import State, Task, task
from prefect.assets import Asset, AssetProperties, materialize
from prefect.cache_policies import NO_CACHE

from mathtag.core.errors import Transient
from mathtag.core.project import Project
from mathtag.core.retries import STEP_WAIT_SECONDS
from mathtag.flows.records import P, R, without_secrets
from mathtag.tasks.answers import source as answers
from mathtag.tasks.backfill import merging, planning
from mathtag.tasks.corpora import build, splits
from mathtag.tasks.evaluation import accuracy
from mathtag.tasks.ingest import cleaning, refresh
from mathtag.tasks.ingest.repair import repaired
from mathtag.tasks.labeling import history, shards
from mathtag.tasks.second_opinion import asking
from mathtag.tasks.taxonomy.store import update_taxonomy
from mathtag.tasks.training import choice, corrections, models, promotion
from mathtag.warehouse import retention


def as_step(function: Callable[P, R], name: str, make_task: Any = task, **options: Any) -> Task[P, R]:
    # The lake is the cache: its files are named by their inputs.
    options = {"task_run_name": name, "cache_policy": NO_CACHE, "persist_result": False} | options
    return make_task(name=name, **options)(without_secrets(function))


def publishing(function: Callable[P, R], name: str, project: Project, sources: Iterable[str]) -> Task[P, R]:
    """A task that materializes the warehouse, as an asset that depends on the sources."""
    warehouse = _asset("duckdb", project.warehouse.as_posix(), f"{project.root.name} warehouse")
    upstream = [_asset("mathtag", f"{project.root.as_posix()}/sources/{source}", source) for source in sources]
    return as_step(function, name, lambda **options: materialize(warehouse, **options), asset_deps=upstream)


def _asset(scheme: str, path: str, name: str) -> Asset:
    # Prefect refuses a key of over 512 characters, or with spaces, quotes or brackets.
    key = re.sub(r"[^\w/.-]", "_", path)[-400:]
    return Asset(key=f"{scheme}://{key}", properties=AssetProperties(name=name))


def _failed_temporarily(task: object, run: object, state: State[Any]) -> bool:
    return isinstance(state.data, Transient | ConnectionError | TimeoutError)


_RETRIED: dict[str, Any] = {
    "retries": 2,
    "retry_delay_seconds": STEP_WAIT_SECONDS,
    "retry_condition_fn": _failed_temporarily,
}

taxonomy = as_step(update_taxonomy, "load taxonomy", **_RETRIED)
refresh_source = as_step(refresh.refresh_source, "read source", task_run_name="read {source.name}", **_RETRIED)
read_archive = as_step(planning.read_archive, "read archive", task_run_name="read {job.source}", **_RETRIED)
repair = as_step(repaired, "check the lake")
clean_shard = as_step(cleaning.clean_shard, "clean shard")
measure_answers = as_step(answers.measure_source, "measure answers", task_run_name="measure {source.name}")
learn_from_marks = as_step(answers.learn_head, "learn from marks")
score_answers = as_step(answers.score_source, "score answers", task_run_name="score {source.name}")
assign_splits = as_step(splits.assign_splits, "assign splits")
build_corpora = as_step(build.build_corpora, "build corpora")
train_model = as_step(models.train_for_project, "train model")
judge_model = as_step(promotion.judge, "compare models")
learn_decisions = as_step(corrections.with_corrections, "learn from decisions")
find_model = as_step(choice.project_model, "find or make the distilled model")
plan_labeling = as_step(shards.plan_labeling, "find unlabeled texts")
label_shard = as_step(shards.label_shard, "label shard")
add_predictions = as_step(shards.add_predictions, "add predictions")
second_opinions = as_step(asking.with_second_opinions, "ask for second opinions")
ask_about_archive = as_step(merging.ask_about_archive, "ask for second opinions")
evaluate = as_step(accuracy.store_evaluation, "evaluate")
record_changes = as_step(history.record_changes, "record changes")
prune = as_step(retention.prune, "prune")
copy_known = as_step(planning.with_known_predictions, "copy known labels")
merge_repeats = as_step(merging.merged_archive, "merge repeats")
