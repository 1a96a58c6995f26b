"""Accuracy against reference labels, and what TEXSTR recovers of the misses."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from mathtag import sql
from mathtag.core import records
from mathtag.core.errors import InputError
from mathtag.core.project import Project
from mathtag.tasks.scoring.intervals import share_with_interval
from mathtag.warehouse.cards import damaged_model
from mathtag.warehouse.database import expose
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.tables import preview

# In a model's folder: the families of the texts that it was fine-tuned on.
TRAINED_ON = "trained-on.parquet"


def evaluate(project: Project, manifest: Manifest, split: str) -> list[dict[str, Any]]:
    """Rows of the `evaluations` table, for the manifest's model on one split or on "all"."""
    if not manifest.model_id:
        raise InputError(f"{project.root} has no model to evaluate. Train one with `mathtag run`.")
    trained_on = project.models / manifest.model_id / TRAINED_ON
    if not trained_on.is_file():
        raise damaged_model(trained_on.parent, FileNotFoundError(f"no {TRAINED_ON}"))
    with preview(Lake(project), manifest) as connection:
        expose(connection, "trained_on", [trained_on])
        parameters = {"split": split, "threshold": project.settings.texstr.threshold}
        outcomes = connection.execute(sql.read("lake/outcomes"), parameters).df()
    groups = {kind: outcomes[outcomes["kind"] == kind] for kind in records.KINDS} | {"all": outcomes}
    return [
        {"model_id": manifest.model_id, "run_id": manifest.run_id, "split": split, "kind": kind, "metric": metric}
        | figures
        for kind, group in groups.items()
        if len(group)
        for metric, figures in _metrics(group)
    ]


def _metrics(outcomes: pd.DataFrame) -> Iterator[tuple[str, dict[str, Any]]]:
    unseen, misses = outcomes[~outcomes["overlap"]], outcomes[~outcomes["hit_at_1"]]
    shares = {
        "acc_at_1": (outcomes, "hit_at_1"),
        "acc_at_3": (outcomes, "hit_at_3"),
        "overlap": (outcomes, "overlap"),
        "acc_at_1_without_overlap": (unseen, "hit_at_1"),
        "acc_at_3_without_overlap": (unseen, "hit_at_3"),
        "misses_recovered": (misses, "recovered"),
    }
    for metric, (rows, column) in shares.items():
        if len(rows):
            yield metric, share_with_interval(rows[column], rows["family"])._asdict()
    if len(misses):
        chance = float(misses["chance"].mean())
        yield "misses_recovered_by_chance", {"value": chance, "low": None, "high": None, "n": len(misses)}


def store_evaluation(project: Project, draft: Manifest) -> Manifest:
    rows = evaluate(project, draft, "validation") + evaluate(project, draft, "test")
    name = Lake(project).store("evaluations", pa.Table.from_pylist(rows, records.EVALUATIONS))
    return draft.model_copy(update={"evaluations": draft.evaluations | {draft.model_id: name}})


def evaluation_summary(project: Project, split: str) -> dict[str, Any]:
    """The current model on the published items, with today's TEXSTR settings."""
    manifest = Lake(project).manifest()
    rows = evaluate(project, manifest, split)
    return {"model_id": manifest.model_id, "split": split, **project.settings.texstr.model_dump(), "evaluations": rows}
