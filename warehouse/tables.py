"""The warehouse's tables, as SQL over a manifest's files."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa

from mathtag import sql
from mathtag.core import records
from mathtag.core.calibration import calibrations_of, thresholds
from mathtag.core.errors import MathtagError
from mathtag.core.version import VERSION
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.database import Connection, expose
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest

# In the order that they are built.
CONTENT_TABLES = (
    "warehouse_info",
    "standards",
    "prerequisites",
    "standard_similarity",
    "sources",
    "items",
    "rejects",
    "unusable_labels",
    "predictions",
    "calibration",
    "texstr_scores",
    "corpora",
    "evaluations",
)
TABLES = (*CONTENT_TABLES, "models", "runs")
VIEWS = ("labeled_items", "item_standards")

_SOURCES = pa.schema(
    dict.fromkeys(["source", "type", "path", "status", "message"], pa.string())
    | dict.fromkeys(["rows_read", "quota_units", "search_calls"], pa.int64())
    | {"train": pa.bool_(), "expires_at": pa.float64()}
)


def expose_lake(connection: Connection, lake: Lake, manifest: Manifest) -> None:
    """Give a connection the `lake_*` views that the SQL files read."""
    files: dict[str, tuple[list[str], pa.Schema | None]] = {
        "standards": ([f"{manifest.taxonomy}/standards.parquet"], None),
        "prerequisites": ([f"{manifest.taxonomy}/prerequisites.parquet"], None),
        "similarity": ([f"{manifest.taxonomy}/similarity.parquet"], None),
        "items": (manifest.items, records.ITEMS),
        "rejects": (manifest.rejects, records.REJECTS),
        "splits": (manifest.splits, records.SPLIT_LEDGER),
        "corpora": ([f"{manifest.corpora}/statistics.parquet"] if manifest.corpora else [], records.CORPUS_STATISTICS),
        "predictions": (manifest.predictions, records.PREDICTIONS),
        "evaluations": (list(manifest.evaluations.values()), records.EVALUATIONS),
    }
    for view, (names, schema) in files.items():
        paths = [lake.path(name) for name in names]
        if missing := next((path for path in paths if not path.is_file()), None):
            raise MathtagError(
                f"{missing} is missing from the lake. Restore it from a backup, or move the lake away to start again."
            )
        expose(connection, f"lake_{view}", paths, schema)
    sources = [{"source": source.name, **source.model_dump()} for source in manifest.sources]
    connection.register("lake_sources", pa.Table.from_pylist(sources, _SOURCES))
    settings = lake.project.settings
    by_kind = [one._asdict() for one in thresholds(_calibrations(lake, manifest), settings.label).values()]
    connection.register("lake_calibration", pa.Table.from_pylist(by_kind, records.CALIBRATION))
    fixed = settings.label.review_below is not None
    info = {
        "format_version": [manifest.format_version],
        "mathtag_version": [VERSION],
        "run_id": pa.array([manifest.run_id], pa.string()),
        "model_id": pa.array([manifest.model_id], pa.string()),
        "top_k": [settings.label.top_k],
        "review_below": [max(one["review_below"] for one in by_kind)],
        "target_precision": pa.array([None if fixed else settings.label.target_precision], pa.float64()),
        **{name: [value] for name, value in settings.texstr.model_dump().items()},
    }
    connection.register("lake_info", pa.table(info))
    connection.execute(f"create temp view lake_sides as {sql.read('lake/sides')}")


def _calibrations(lake: Lake, manifest: Manifest) -> dict[str, Any]:
    """A model that is gone must not stop the run that replaces it. Labeling and publishing do report it."""
    with suppress(MathtagError):
        if manifest.model_id:
            return calibrations_of(read_card(lake.project.models / manifest.model_id))
    return {}


@contextmanager
def preview(lake: Lake, manifest: Manifest) -> Iterator[Connection]:
    """A connection on which the tables that a manifest would publish are views."""
    with lake.session() as connection:
        expose_lake(connection, lake, manifest)
        for table in CONTENT_TABLES:
            connection.execute(f"create temp view {table} as {sql.read(f'tables/{table}')}")
        yield connection
