"""Labeling a project's items with another of its models, in a temporary folder. The project stays as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mathtag import sql
from mathtag.core import progress, records
from mathtag.core.errors import InputError
from mathtag.core.files import atomic
from mathtag.core.project import Project
from mathtag.formats.writers.files import writer_for
from mathtag.formats.writers.values import tables_of
from mathtag.model.card import teacher_of
from mathtag.tasks.labeling.shards import LABELER_VERSION, label_shard, plan_labeling
from mathtag.tasks.outputs import check_output
from mathtag.tasks.scope import Scope
from mathtag.tasks.training.promotion import usable_model
from mathtag.tasks.upkeep.edits import open_scope
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.tables import expose_candidates

MOST_LISTED = 10


@contextmanager
def labeled_by(project: Project, model_id: str, needed: str = "true") -> Iterator[tuple[Lake, Manifest]]:
    """A manifest in which the model has labeled every source, or at least the items that are `needed`, in SQL."""
    with TemporaryDirectory(prefix="mathtag-") as folder:
        lake = Lake(project, folder)
        manifest = lake.manifest()
        usable_model(lake, manifest, model_id)
        known = manifest.predictions.get(model_id, []) if manifest.labeler_version == LABELER_VERSION else []
        with lake.session() as connection:
            lake.expose(connection, "all_items", manifest.items, records.ITEMS)
            lake.expose(connection, "decisions", manifest.source_decisions, records.DECISIONS)
            plan = plan_labeling(
                lake,
                [lake.store_query(connection, "needed.parquet", f"from all_items where {needed}")],
                model_id,
                known,
            )
        with progress.bar("Labeling", lake.count(plan.shards), "rows") as advance:
            new = [label_shard(lake, shard, model_id, "", plan.batch, advance) for shard in plan.shards]
        sources = [source.but(profile="accurate") for source in manifest.sources]
        yield (
            lake,
            manifest.but(
                model_id=model_id,
                distilled_id=None,
                cascade_id=None,
                sources=sources,
                predictions={model_id: known + new},
            ),
        )


def model_differences(project: Project, model_id: str | None, scope: Scope, out: Path | None) -> dict[str, Any]:
    """Which first labels of the sources would move if that model were promoted. By default, the latest not in use."""
    published = Lake(project).manifest()
    others = [name for name in published.models if name != published.model_id and not teacher_of(name)]
    if not (model_id or others):
        raise InputError("There is no other model to compare. `mathtag train --keep-current` trains one.")
    waiting = [one.model_id for one in published.trainings[-1:] if one.outcome != "promoted" and one.model_id in others]
    model_id = model_id or str([*others, *waiting][-1])
    write = out and writer_for(out)
    if out:
        check_output(out, project)
    with open_scope(project, scope) as connection, labeled_by(project, model_id) as (lake, trial):
        lake.expose(connection, "trial_items", trial.items, records.ITEMS)
        lake.expose(connection, "trial_predictions", trial.current_predictions, records.PREDICTIONS)
        lake.expose(connection, "trial_decisions", trial.source_decisions, records.DECISIONS)
        expose_candidates(connection, "trial")
        connection.execute(f"create temp table compared as {sql.read('lake/model_differences')}")
        moved = "select * exclude (moves) from compared where moves order by texstr, source, item_id"
        if out and write:
            with atomic(out) as temporary:
                write(temporary, tables_of(connection.execute(moved)))
        [counts] = fetch(connection, "select count(*) as items, count(*) filter (moves) as moved from compared")
        farthest = fetch(connection, f"{moved} limit {MOST_LISTED}")
    return {
        "model_id": model_id,
        "current_id": published.model_id,
        **counts,
        "farthest": farthest,
        "out": out and str(out),
    }
