"""Labeling a project's items, a shard at a time."""

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag import sql
from mathtag.core import progress, records
from mathtag.core.files import atomic, digest
from mathtag.core.project import Project
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.tables import preview

SHARD_ROWS = 10_000
# Raise it when the same model would give a text other labels or flags.
LABELER_VERSION = 2


def without_outdated_predictions(draft: Manifest) -> Manifest:
    if draft.labeler_version == LABELER_VERSION:
        return draft
    if draft.predictions:
        progress.note("This release labels differently, so every text is labeled once more.")
    return draft.model_copy(update={"predictions": [], "labeler_version": LABELER_VERSION})


def plan_labeling(project: Project, draft: Manifest) -> list[str]:
    """Shards of the texts that the draft's model has not labeled."""
    lake = Lake(project)
    with preview(lake, draft) as connection:
        batches = connection.sql(sql.read("lake/unlabeled")).to_arrow_reader(SHARD_ROWS)
        shards = [lake.store("work", pa.Table.from_batches([batch])) for batch in batches if len(batch)]
    return shards


def label_shard(project: Project, shard: str, model_id: str, run_id: str, description: str) -> str:
    """Label a shard of work, unless a run that did not publish has done so."""
    from mathtag.tasks.labeling.model import load_model  # brings torch

    lake, name = Lake(project), f"predictions/{digest(model_id, shard, LABELER_VERSION)}.parquet"
    if not lake.path(name).exists():
        work = pq.ParquetFile(lake.path(shard)).read().to_pydict()
        with progress.bar(description, len(work["text"])) as advance:
            model = load_model(project.models / model_id, project.settings.train.device)
            found = model.predict(work["text"], work["kind"], records.STORED_RANKS, work["grade"], advance)
        rows = [
            {"content_key": key, **candidates._asdict(), "model_id": model_id, "run_id": run_id}
            for key, candidates in zip(work["content_key"], found, strict=True)
        ]
        with atomic(lake.path(name)) as temporary:
            pq.write_table(pa.Table.from_pylist(rows, records.PREDICTIONS), temporary, compression="zstd")
    lake.path(shard).unlink(missing_ok=True)
    return name
