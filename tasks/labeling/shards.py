"""Labeling a project's items, a shard at a time."""

import glob
import sys
import threading
from pathlib import PurePosixPath
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag import sql
from mathtag.core import progress, records
from mathtag.core.files import digest, remove
from mathtag.core.records import Profile
from mathtag.model.card import teacher_of
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.tables import content

# Raise it when the same model would give a text other labels or flags.
LABELER_VERSION = 3
MOST_PREDICTION_FILES = 60
# A student would be done with a shard of `run.shard_rows` in the time that its Prefect task costs.
STUDENT_SHARD_FACTOR = 4

# A worker's threads share one model, and its tokenizer serves one at a time.
_MODEL_IN_USE = threading.Lock()


class Plan(NamedTuple):
    done: list[str]
    """Predictions by runs that did not get to publish them."""
    shards: list[str]
    batch: str
    """Starts the names of the predictions that are planned against the same known ones, so no text is in two."""


def without_outdated_predictions(draft: Manifest) -> Manifest:
    if draft.labeler_version == LABELER_VERSION:
        return draft
    if draft.current_predictions:
        progress.note("This release labels differently, so every text is labeled once more.")
    return draft.but(predictions={}, labeler_version=LABELER_VERSION)


def unpublished(lake: Lake, model_id: str, known: list[str]) -> tuple[str, list[str]]:
    """The batch that follows the known predictions, and its files so far."""
    batch = digest(model_id, LABELER_VERSION, *known)[:16]
    files = lake.path(lake.new("predictions")).glob(f"{batch}-*.parquet")
    names = [lake.new(f"predictions/{path.name}") for path in sorted(files)]
    return batch, [name for name in names if lake.has([name])]


def plan_labeling(lake: Lake, rows: list[str], model_id: str, known: list[str]) -> Plan:
    """Shards of the texts that the model has not labeled, among files of items or cleaned rows."""
    batch, done = unpublished(lake, model_id, known)
    remove(lake.path(lake.new("work")))
    with lake.session() as connection:
        for name in _overlapping(lake, done):
            done.remove(name)
            remove(lake.path(name))
        lake.expose(connection, "lake_items", rows, records.CLEANED)
        lake.expose(connection, "lake_predictions", known + done, records.PREDICTIONS)
        rows_each = lake.project.settings.run.shard_rows * (STUDENT_SHARD_FACTOR if teacher_of(model_id) else 1)
        batches = connection.sql(sql.read("lake/unlabeled")).to_arrow_reader(rows_each)
        return Plan(done, [lake.store("work", pa.Table.from_batches([one])) for one in filter(len, batches)], batch)


def _overlapping(lake: Lake, files: list[str]) -> list[str]:
    """A cluster may finish a killed run's shard after the next run has planned those texts again."""
    if len(files) < 2:
        return []
    with lake.session() as connection:
        paths = [glob.escape(str(lake.path(name))) for name in files]
        found = fetch(connection, sql.read("lake/overlapping_files"), paths=paths)
    return [name for name in files if any(row["file"].endswith(PurePosixPath(name).name) for row in found)]


def label_shard(
    lake: Lake, shard: str, model_id: str, run_id: str, batch: str, advance: progress.Advance | None = None
) -> str:
    from mathtag.model.model import load_model  # a run with nothing to label never needs it

    lake.check_release()
    name = lake.new(f"predictions/{batch}-{PurePosixPath(shard).name}")
    if not lake.has([name]):
        work = lake.read(shard)
        with _MODEL_IN_USE:
            model = load_model(lake.project.models / model_id, lake.project.settings.train.device)
            found = model.rank(work, records.STORED_RANKS, advance)
        offsets = pa.arange(0, found.columns.size + 1, records.STORED_RANKS).cast(pa.int32())
        columns = {
            "content_key": work["content_key"],
            "codes": pa.ListArray.from_arrays(offsets, model.codes.take(found.columns.ravel())),
            "probabilities": pa.ListArray.from_arrays(offsets, found.probabilities.ravel()),
            "flag": found.flags,
            "model_id": pa.repeat(model_id, len(work)),
            "run_id": pa.repeat(run_id, len(work)),
            "has_confidence": pa.repeat(True, len(work)),
        }
        with lake.creating(name) as temporary:
            pq.write_table(pa.table(columns, records.PREDICTIONS), temporary, compression="zstd")
    remove(lake.path(shard))
    return name


def unload_model() -> None:
    """Publishing needs the memory."""
    if module := sys.modules.get("mathtag.model.model"):
        module.load_model.cache_clear()


def add_predictions(lake: Lake, draft: Manifest, profile: Profile, new: list[str]) -> Manifest:
    """Once the files are many, or mostly of texts that have gone, they become one with the current items' rows."""
    model_id, items = str(draft.model_of(profile)), draft.items_of(profile)
    files = draft.predictions_of(profile) + new
    draft = draft.with_predictions(model_id, files)
    if len(files) <= MOST_PREDICTION_FILES and lake.count(files) <= 2 * lake.count(items) + 1000:
        return draft
    with content(lake, draft, profile, preserve_insertion_order="false") as connection:
        in_use = "from lake_predictions semi join lake_items using (content_key)"
        compacted = lake.store_query(connection, f"predictions/{digest(*files, *items)}.parquet", in_use)
    return draft.with_predictions(model_id, [compacted])


def is_labeled(lake: Lake, draft: Manifest, profile: Profile) -> bool:
    """Whether the last publish had the same items and the same predictions, so that no text can lack one."""
    last = lake.manifest()
    return all(
        read(draft, profile) == read(last, profile)
        for read in (Manifest.items_of, Manifest.model_of, Manifest.predictions_of)
    )
