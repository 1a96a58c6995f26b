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
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.database import Connection, expose, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.published import open_current
from mathtag.warehouse.tables import draft_tables, lake_views

# A run evaluates at most this many rows of each split, which bounds its memory.
MOST_ROWS_STORED = 50_000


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


def evaluation_summary(project: Project, split: str, profile: Profile | None = None) -> dict[str, Any]:
    """Measure a profile's model on the published items of one split, or of "all", with today's settings.

    The default profile is the first whose sources have labeled items in that split.
    """
    lake = Lake(project)
    manifest, answers = lake.manifest(), answer_evaluation(lake)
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
            outcomes = _outcomes(connection, lake, split)
        if len(outcomes):
            break
    model_id = str(manifest.model_of(used))
    return {
        "model_id": model_id,
        "profile": used,
        "split": split,
        **project.settings.texstr.model_dump(),
        **review_rule(read_card(project.models / model_id), project.settings.label, set(outcomes["kind"])),
        "evaluations": _evaluations(lake, manifest, model_id, split, outcomes),
        **diagnosis(outcomes),
        "second_opinions": _second_opinion_quality(project, manifest),
        "answers": answers,
    }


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
    groups = {kind: outcomes[outcomes["kind"] == kind] for kind in records.KINDS} | {"all": outcomes}
    return [
        {"model_id": model_id, "run_id": manifest.run_id, "split": split, "kind": kind, "metric": metric} | figures
        for kind, group in groups.items()
        if len(group)
        for metric, figures in metrics(group, lake.project.framework)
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
