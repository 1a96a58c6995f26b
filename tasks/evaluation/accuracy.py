"""Accuracy against reference labels, and what TEXSTR recovers of the misses."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa

from mathtag import sql
from mathtag.core import records
from mathtag.core.checksums import is_intact
from mathtag.core.errors import InputError
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.core.records import Profile
from mathtag.core.version import VERSION
from mathtag.model.calibration import review_rule
from mathtag.model.card import TRAINED_ON, damaged_model
from mathtag.tasks.evaluation.diagnosis import diagnosis
from mathtag.tasks.evaluation.metrics import metrics
from mathtag.tasks.evaluation.trial import labeled_by
from mathtag.tasks.scope import WHOLE, Scope
from mathtag.tasks.taxonomy.store import project_framework
from mathtag.tasks.upkeep.edits import open_scope
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.database import Connection, expose, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.published import open_current
from mathtag.warehouse.tables import draft_tables, lake_views

# A run evaluates at most this many rows of each split, which bounds its memory.
MOST_ROWS_STORED = 50_000
_SCORED_OR_IN_A_UNIT = "len(reference_codes) > 0 or unit is not null or item_id in (select item_id from decisions)"


def store_evaluation(lake: Lake, draft: Manifest, profile: Profile) -> Manifest:
    """Measure a profile's model on its sources, unless neither the model nor the labeled rows have changed."""
    settings, model_id = lake.project.settings, str(draft.model_of(profile))
    rules = (VERSION, settings.label, settings.texstr, draft.taxonomy, model_id, draft.labeler_version)
    known = draft.evaluated.get(model_id, [])
    by_files = digest(*rules, *draft.items_of(profile), *draft.splits, *draft.source_decisions)
    if by_files in known:
        return draft
    with lake_views(lake, draft, profile, with_reviews=True) as connection:
        by_rows = digest(*rules, fetch(connection, sql.read("lake/scored_rows")))
    draft = draft.but(evaluated=draft.evaluated | {model_id: [by_files, by_rows]})
    if by_rows in known:  # only unlabeled items have changed
        return draft
    rows = []
    with _labeled_tables(lake, draft, profile) as connection:
        for split in ("validation", "test"):
            rows += _evaluations(lake, draft, model_id, split, _outcomes(connection, lake, split, MOST_ROWS_STORED))
    name = lake.store("evaluations", pa.Table.from_pylist(rows, records.EVALUATIONS))
    return draft.but(evaluations=draft.evaluations | {model_id: name})


def evaluation_summary(
    project: Project, split: str, profile: Profile | None = None, scope: Scope = WHOLE, model_id: str | None = None
) -> dict[str, Any]:
    """Measure a model on the published items of one split, or of "all", with today's settings.

    By default, it is that of the first profile whose sources have labeled items in that split.
    """
    if model_id and profile:
        raise InputError("--model measures a full model on every source, so leave out --profile.")
    if not model_id:
        return _summary(Lake(project), Lake(project).manifest(), split, profile, scope)
    with labeled_by(project, model_id, _SCORED_OR_IN_A_UNIT) as (lake, trial):
        return _summary(lake, trial, split, None, scope)


def _summary(lake: Lake, manifest: Manifest, split: str, profile: Profile | None, scope: Scope) -> dict[str, Any]:
    project, answers = lake.project, answer_evaluation(lake)
    if not manifest.model_id:
        if any(source.answers for source in manifest.sources):
            return {"model_id": None, "split": split, "evaluations": [], "answers": answers}
        raise InputError(f"{project.root} has no model to evaluate. Train one with `mathtag run`.")
    if profile and profile not in manifest.profiles:
        raise InputError(
            f"No source was labeled with the {profile} profile, so there is nothing to evaluate.\n"
            f'Set profile = "{profile}" on a source in mathtag.toml, and `mathtag run`.'
        )
    for used in [profile] if profile else manifest.profiles or ["accurate"]:
        with _labeled_tables(lake, manifest, used) as connection:
            outcomes = _in_scope(_outcomes(connection, lake, split), project, scope)
            corpora = fetch(connection, "from corpora")
        if len(outcomes):
            break
    model_id = str(manifest.model_of(used))
    card = read_card(project.models / str(manifest.model_id))
    return {
        "model_id": model_id,
        "profile": used,
        "split": split,
        **project.settings.texstr.model_dump(),
        **review_rule(read_card(project.models / model_id), project.settings.label, set(outcomes["kind"])),
        "evaluations": _evaluations(lake, manifest, model_id, split, outcomes),
        **diagnosis(outcomes),
        "scope": scope.described(),
        "corpora": corpora,
        "tapt": [report["tapt"] for report in card["classifiers"].values() if report["tapt"]],
        "second_opinions": _second_opinion_quality(project, manifest),
        "answers": answers,
    }


def _in_scope(outcomes: pd.DataFrame, project: Project, scope: Scope) -> pd.DataFrame:
    if not scope.is_narrow:
        return outcomes
    with open_scope(project, scope) as connection:
        connection.register("scored", outcomes[["source", "item_id"]].astype("string"))
        return outcomes.merge(connection.sql("from scope_items semi join scored using (source, item_id)").df())


def _second_opinion_quality(project: Project, manifest: Manifest) -> list[dict[str, Any]]:
    if not manifest.opinions:
        return []
    with open_current(project, manifest) as connection:
        return fetch(connection, "select $llm as llm, * from second_opinion_quality", llm=manifest.llm)


@contextmanager
def _labeled_tables(lake: Lake, manifest: Manifest, profile: Profile) -> Iterator[Connection]:
    """A connection with a profile's items and labels, and the families that its model was trained on."""
    trained_on = lake.project.models / str(manifest.model_of(profile)) / TRAINED_ON
    if not is_intact(trained_on):
        raise damaged_model(trained_on.parent, ValueError(f"{TRAINED_ON} is not as it was written"))
    with draft_tables(lake, manifest, profile) as connection:
        expose(connection, "trained_on", [trained_on])
        yield connection


def _outcomes(connection: Connection, lake: Lake, split: str, most: int | None = None) -> pd.DataFrame:
    """A row for each labeled item: whether the model got it right."""
    parameters = {"split": split, "threshold": lake.project.settings.texstr.threshold, "most": most}
    return connection.execute(sql.read("lake/outcomes"), parameters).df()


def _evaluations(
    lake: Lake, manifest: Manifest, model_id: str, split: str, outcomes: pd.DataFrame
) -> list[dict[str, Any]]:
    """Rows of the `evaluations` table."""
    framework = project_framework(lake, manifest)
    groups = {kind: outcomes[outcomes["kind"] == kind] for kind in records.KINDS} | {"all": outcomes}
    return [
        {"model_id": model_id, "run_id": manifest.run_id, "split": split, "kind": kind, "metric": metric} | figures
        for kind, group in groups.items()
        if len(group)
        for metric, figures in metrics(group, framework)
    ]


def answer_evaluation(lake: Lake) -> list[dict[str, Any]]:
    """Each score's correlation with the marks, by source."""
    rows = []
    with lake.session() as connection:
        for source in lake.manifest().sources:
            if source.answers and source.answers.scores:
                lake.expose(connection, "scores", [source.answers.scores], records.ANSWER_SCORES)
                rows += fetch(connection, sql.read("answers/correlations"), source=source.name)
    return rows
