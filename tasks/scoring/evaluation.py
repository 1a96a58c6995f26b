"""Accuracy against reference labels, and what TEXSTR recovers of the misses."""

from typing import Any

import pandas as pd
import pyarrow as pa

from mathtag import sql
from mathtag.core import records
from mathtag.core.calibration import review_rule
from mathtag.core.checksums import is_intact
from mathtag.core.errors import InputError
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.core.records import Profile
from mathtag.core.version import VERSION
from mathtag.tasks.scoring.diagnosis import diagnosis
from mathtag.tasks.scoring.metrics import metrics
from mathtag.warehouse.cards import damaged_model, read_card
from mathtag.warehouse.database import expose, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.tables import content, preview

# In a model's folder: the families of the texts that it was fine-tuned on.
TRAINED_ON = "trained-on.parquet"
# Of each split, in a run, which bounds its memory.
MOST_ROWS_STORED = 50_000


def _outcomes(project: Project, manifest: Manifest, split: str, most: int | None = None) -> pd.DataFrame:
    if not manifest.model_id:
        raise InputError(f"{project.root} has no model to evaluate. Train one with `mathtag run`.")
    trained_on = project.models / manifest.model_id / TRAINED_ON
    if not is_intact(trained_on):
        raise damaged_model(trained_on.parent, ValueError(f"{TRAINED_ON} is not as it was written"))
    with preview(Lake(project), manifest) as connection:
        expose(connection, "trained_on", [trained_on])
        parameters = {"split": split, "threshold": project.settings.texstr.threshold, "most": most}
        return connection.execute(sql.read("lake/outcomes"), parameters).df()


def _evaluations(outcomes: pd.DataFrame, manifest: Manifest, split: str) -> list[dict[str, Any]]:
    """Rows of the `evaluations` table."""
    groups = {kind: outcomes[outcomes["kind"] == kind] for kind in records.KINDS} | {"all": outcomes}
    return [
        {"model_id": manifest.model_id, "run_id": manifest.run_id, "split": split, "kind": kind, "metric": metric}
        | figures
        for kind, group in groups.items()
        if len(group)
        for metric, figures in metrics(group)
    ]


def store_evaluation(lake: Lake, draft: Manifest) -> Manifest:
    project, settings = lake.project, lake.project.settings
    rules = (VERSION, settings.label, settings.texstr, draft.taxonomy, draft.model_id, draft.labeler_version)
    if (by_files := digest(*rules, *draft.items, *draft.splits, *draft.source_decisions)) in draft.evaluated:
        return draft
    with content(lake, draft, as_learned=True) as connection:
        by_rows = digest(*rules, fetch(connection, sql.read("lake/scored_rows")))
    if by_rows in draft.evaluated:  # only other items have changed
        return draft.but(evaluated=[by_files, by_rows])
    outcomes = {split: _outcomes(project, draft, split, MOST_ROWS_STORED) for split in ("validation", "test")}
    rows = [row for split, found in outcomes.items() for row in _evaluations(found, draft, split)]
    name = lake.store("evaluations", pa.Table.from_pylist(rows, records.EVALUATIONS))
    return draft.but(evaluations=draft.evaluations | {draft.model_id: name}, evaluated=[by_files, by_rows])


def evaluation_summary(project: Project, split: str, profile: Profile | None = None) -> dict[str, Any]:
    """A profile's model on its sources' published items of one split, or of "all", with today's settings.

    The default is the first profile whose sources have labeled items there.
    """
    whole, answers = Lake(project).manifest(), []
    if any(source.answers for source in whole.sources):
        from mathtag.tasks.answers.source import answer_evaluation

        answers = answer_evaluation(Lake(project))
        if not whole.model_id:
            return {"model_id": None, "split": split, "evaluations": [], "answers": answers}
    if profile and whole.model_id and profile not in whole.profiles:
        raise InputError(
            f"No source was labeled with the {profile} profile, so there is nothing to evaluate.\n"
            f'Set profile = "{profile}" on a source in mathtag.toml, and `mathtag run`.'
        )
    for used in [profile] if profile else whole.profiles or ["accurate"]:
        if len(outcomes := _outcomes(project, manifest := whole.of_profile(used), split)):
            break
    assert manifest.model_id
    return {
        "model_id": manifest.model_id,
        "profile": used,
        "split": split,
        **project.settings.texstr.model_dump(),
        **review_rule(read_card(project.models / manifest.model_id), project.settings.label, set(outcomes["kind"])),
        "evaluations": _evaluations(outcomes, manifest, split),
        **diagnosis(outcomes),
        "answers": answers,
    }
