"""Labeling a project's items, a shard at a time."""

import glob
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
from mathtag.model.model import load_model
from mathtag.tasks.training.distilling import LARGE_BYTES, LARGE_ROWS
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, SourceState
from mathtag.warehouse.tables import lake_views

# Raise it when the same model would give a text other labels or flags.
LABELER_VERSION = 5
MOST_PREDICTION_FILES = 60
# A distilled model gets larger shards, or it would spend less time on one than its Prefect task costs.
DISTILLED_SHARD_FACTOR = 4

# A worker's threads share one model, and its tokenizer serves one at a time.
_MODEL_IN_USE = threading.Lock()


class Plan(NamedTuple):
    done: list[str]
    """Files of predictions that an earlier run made, and did not get to publish."""
    shards: list[str]
    batch: str
    """The prefix of the new files' names. Plans with the same known predictions share it, so that no text repeats."""


def without_outdated_predictions(draft: Manifest) -> Manifest:
    if draft.labeler_version == LABELER_VERSION:
        return draft
    if draft.current_predictions:
        progress.note("This release labels differently, so every text is labeled once more.")
    return draft.but(predictions={}, labeler_version=LABELER_VERSION)


def with_profiles_for_size(lake: Lake, last: Manifest, draft: Manifest) -> Manifest:
    """Until the sources under `cascade` are large enough to repay a distillation, the full model labels them."""
    items = draft.items_of("cascade")
    if not items or last.cascade_id or lake.count(items) >= LARGE_ROWS or _text_bytes(lake, items) >= LARGE_BYTES:
        return draft.but(sources=[_as_accurate(one) if not one.items else one for one in draft.sources])
    return draft.but(sources=list(map(_as_accurate, draft.sources)))


def _as_accurate(source: SourceState) -> SourceState:
    return source.but(profile="accurate") if source.profile == "cascade" else source


def _text_bytes(lake: Lake, items: list[str]) -> int:
    with lake.session() as connection:
        lake.expose(connection, "items", items)
        return fetch(connection, "select coalesce(sum(strlen(text)), 0) as bytes from items")[0]["bytes"]


def unpublished(lake: Lake, model_id: str, known: list[str]) -> tuple[str, list[str]]:
    """The name of the batch that follows the known predictions, and the files that it has so far."""
    batch = digest(model_id, LABELER_VERSION, *known)[:16]
    files = lake.path(lake.new("predictions")).glob(f"{batch}-*.parquet")
    names = [lake.new(f"predictions/{path.name}") for path in sorted(files)]
    return batch, [name for name in names if lake.has([name])]


def plan_labeling(lake: Lake, rows: list[str], model_id: str, known: list[str]) -> Plan:
    """Write shards of the texts that the model has not labeled. `rows` are files of items or of cleaned rows."""
    batch, done = unpublished(lake, model_id, known)
    remove(lake.path(lake.new("work")))
    with lake.session() as connection:
        for name in _overlapping(lake, done):
            done.remove(name)
            remove(lake.path(name))
        lake.expose(connection, "lake_items", rows, records.CLEANED)
        lake.expose(connection, "lake_predictions", known + done, records.PREDICTIONS)
        rows_each = lake.project.settings.run.shard_rows * (DISTILLED_SHARD_FACTOR if teacher_of(model_id) else 1)
        batches = connection.sql(sql.read("lake/unlabeled")).to_arrow_reader(rows_each)
        shards = [lake.store("work", pa.Table.from_batches([texts])) for texts in batches if len(texts)]
    return Plan(done, shards, batch)


def _overlapping(lake: Lake, files: list[str]) -> list[str]:
    """The files that repeat another's texts. A cluster may finish a killed run's shard after it was planned again."""
    if len(files) < 2:
        return []
    with lake.session() as connection:
        paths = [glob.escape(str(lake.path(name))) for name in files]
        found = fetch(connection, sql.read("lake/overlapping_files"), paths=paths)
    return [name for name in files if any(row["file"].endswith(PurePosixPath(name).name) for row in found)]


def label_shard(
    lake: Lake, shard: str, model_id: str, run_id: str, batch: str, advance: progress.Advance | None = None
) -> str:
    lake.check_release()
    name = lake.new(f"predictions/{batch}-{PurePosixPath(shard).name}")
    if not lake.has([name]):
        work = lake.read(shard)
        with _MODEL_IN_USE:
            model = load_model(lake.project.models / model_id, lake.project.settings.train.device)
            ranking = model.rank(work, records.STORED_RANKS, advance)
        columns = {
            "content_key": work["content_key"],
            **ranking.as_lists(model.framework),
            "model_id": pa.repeat(model_id, len(work)),
            "run_id": pa.repeat(run_id, len(work)),
            "has_confidence": pa.repeat(True, len(work)),
        }
        with lake.creating(name) as temporary:
            pq.write_table(pa.table(columns, records.PREDICTIONS), temporary, compression="zstd")
    remove(lake.path(shard))
    return name


def add_predictions(lake: Lake, draft: Manifest, profile: Profile, new: list[str]) -> Manifest:
    """Add new files of predictions. Once the files are many, or mostly of texts that have gone, compact them."""
    model_id, items = str(draft.model_of(profile)), draft.items_of(profile)
    files = draft.predictions_of(profile) + new
    draft = draft.with_predictions(model_id, files)
    if len(files) <= MOST_PREDICTION_FILES and lake.count(files) <= 2 * lake.count(items) + 1000:
        return draft
    with lake_views(lake, draft, profile, preserve_insertion_order="false") as connection:
        in_use = "from lake_predictions semi join lake_items using (content_key)"
        compacted = lake.store_query(connection, f"predictions/{digest(*files, *items)}.parquet", in_use)
    return draft.with_predictions(model_id, [compacted])


def is_labeled(lake: Lake, draft: Manifest, profile: Profile) -> bool:
    """Whether the last publish had the same items and the same predictions, so that no text can lack one."""
    last = lake.manifest()
    return (
        draft.items_of(profile) == last.items_of(profile)
        and draft.model_of(profile) == last.model_of(profile)
        and draft.predictions_of(profile) == last.predictions_of(profile)
    )
