"""The warehouse's tables, as SQL over a manifest's files."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa

from mathtag import sql
from mathtag.core import records
from mathtag.core.records import Profile
from mathtag.core.version import VERSION
from mathtag.model.calibration import Threshold, calibrations_of, thresholds
from mathtag.warehouse.cards import readable_card
from mathtag.warehouse.database import Connection
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Archive, Manifest, SourceState

# In the order that they are built. A publish makes those that are small anew.
FIRST_TABLES = (
    "warehouse_info",
    "standards",
    "prerequisites",
    "standard_similarity",
    "calibration",
    "model_calibration",
    "corpora",
    "evaluations",
    "trainings",
    "backfills",
    "reviews",
    "history_gaps",
    "experiment_results",
    "experiment_comparisons",
    "experiment_recoveries",
    "experiment_ratings",
)
SOURCE_TABLES = (
    "items",
    "rejects",
    "unusable_labels",
    "predictions",
    "texstr_scores",
    "label_counts",
    "standard_counts",
    "label_history",
    "answer_scores",
)
TABLES = (*FIRST_TABLES, *SOURCE_TABLES, "item_versions", "sources", "models", "runs")
VIEWS = (
    "labeled_items",
    "item_standards",
    "standard_coverage",
    "label_changes",
    "review_queue",
    "held_out_items",
    "source_quality",
    "standard_quality",
)

_PREVIEWED = ("standards", "prerequisites", "standard_similarity", "calibration", "corpora")
_PREVIEWED_CONTENT = ("items", "rejects", "unusable_labels", "sources")


def expose_content(
    connection: Connection, lake: Lake, sources: Sequence[SourceState], splits: list[str], predictions: list[str]
) -> None:
    """Give a connection the `lake_*` views of some sources' rows, and of one model's predictions."""
    lake.expose(connection, "lake_items", [name for one in sources for name in one.items], records.ITEMS)
    lake.expose(connection, "lake_rejects", [name for one in sources for name in one.rejects], records.REJECTS)
    lake.expose(connection, "lake_splits", splits, records.SPLIT_LEDGER)
    lake.expose(connection, "lake_predictions", predictions, records.PREDICTIONS)
    connection.execute(f"create or replace temp view lake_sides as {sql.read('lake/sides')}")


def expose_labels(connection: Connection) -> None:
    """After `expose_project` and `expose_content`."""
    connection.execute(f"create or replace temp view lake_labels as {sql.read('lake/labels')}")


def _expose_sources_rows(
    connection: Connection, lake: Lake, manifest: Manifest, profile: Profile | None, as_learned: bool
) -> None:
    """One profile's sources with their predictions, or every source without any."""
    sources = manifest.sources_of(profile) if profile else manifest.sources
    expose_content(connection, lake, sources, manifest.splits, manifest.predictions_of(profile) if profile else [])
    decisions = [manifest.decisions[source.name] for source in sources if source.name in manifest.decisions]
    if as_learned and decisions:
        lake.expose(connection, "lake_decisions", decisions)
        lake.expose(connection, "stored_items", [name for one in sources for name in one.items], records.ITEMS)
        connection.execute(f"create temp view stored_sides as {sql.read('lake/sides')}")
        for view in ("sides", "items"):
            connection.execute(f"create or replace temp view lake_{view} as {sql.read(f'review/learned_{view}')}")


def expose_sources(connection: Connection, manifest: Manifest) -> None:
    rows = [
        {"source": source.name, "is_archive": isinstance(source, Archive), **source.model_dump(exclude={"parts"})}
        | {"answers": source.answer_count, "answer_repeats": source.answers.repeats if source.answers else 0}
        for source in (*manifest.sources, *manifest.archives)
    ]
    connection.register("lake_sources", pa.Table.from_pylist(rows, records.SOURCES))


def expose_project(connection: Connection, lake: Lake, manifest: Manifest) -> None:
    """Give a connection the other `lake_*` views that the SQL files read."""
    for table in ("standards", "prerequisites", "similarity"):
        lake.expose(connection, f"lake_{table}", [f"{manifest.taxonomy}/{table}.parquet"])
    statistics = [f"{manifest.corpora}/statistics.parquet"] if manifest.corpora else []
    lake.expose(connection, "lake_corpora", statistics, records.CORPUS_STATISTICS)
    lake.expose(connection, "lake_evaluations", manifest.evaluations.values(), records.EVALUATIONS)
    lake.expose(connection, "lake_decisions", manifest.decisions.values(), records.DECISIONS)
    connection.register("lake_gaps", pa.Table.from_pylist([gap.model_dump() for gap in manifest.gaps], records.GAPS))
    expose_sources(connection, manifest)
    _expose_experiments(connection, lake, manifest)
    settings = lake.project.settings
    by_model = [
        {"model_id": model_id, "is_current": model_id == manifest.model_id, **threshold._asdict()}
        for model_id in manifest.labeling_models | {manifest.model_id}
        for threshold in thresholds_of(lake, model_id)
    ]
    trainings = [
        one.model_dump() | {"comparison": json.dumps(one.model_dump()["comparison"])} for one in manifest.trainings
    ]
    backfills = [
        {"source": archive.name, **part.model_dump()} for archive in manifest.archives for part in archive.parts
    ]
    connection.register("lake_calibration", pa.Table.from_pylist(by_model, records.CALIBRATION))
    connection.register("lake_trainings", pa.Table.from_pylist(trainings, records.TRAININGS))
    connection.register("lake_backfills", pa.Table.from_pylist(backfills, records.BACKFILLS))
    fixed = settings.label.review_below is not None
    info = {
        "format_version": [manifest.format_version],
        "mathtag_version": [VERSION],
        "run_id": pa.array([manifest.run_id], pa.string()),
        "model_id": pa.array([manifest.model_id], pa.string()),
        "top_k": [settings.label.top_k],
        "review_below": [max(one["review_below"] for one in by_model if one["is_current"])],
        "target_precision": pa.array([None if fixed else settings.label.target_precision], pa.float64()),
        **{name: [value] for name, value in settings.texstr.model_dump().items()},
    }
    connection.register("lake_info", pa.table(info))


def _expose_experiments(connection: Connection, lake: Lake, manifest: Manifest) -> None:
    rows = [{"experiment_id": name, **one.model_dump()} for name, one in manifest.experiments.items()]
    connection.register("lake_experiments", pa.Table.from_pylist(rows, records.EXPERIMENTS))
    for part, schema in records.EXPERIMENT_FILES.items():
        files = [one.files[part] for one in manifest.experiments.values() if part in one.files]
        lake.expose(connection, f"lake_experiment_{part}", files, schema)


def thresholds_of(lake: Lake, model_id: str | None) -> list[Threshold]:
    """A model that is gone must not stop the run that replaces it. Labeling and publishing do report it."""
    card = model_id and readable_card(lake.project.models / model_id)
    return list(thresholds(calibrations_of(card) if card else {}, lake.project.settings.label).values())


@contextmanager
def content(
    lake: Lake, manifest: Manifest, profile: Profile | None = None, as_learned: bool = False, **config: str
) -> Iterator[Connection]:
    """A connection with the lake's views of the sources and their rows."""
    with lake.session(**config) as connection:
        expose_sources(connection, manifest)
        _expose_sources_rows(connection, lake, manifest, profile, as_learned)
        yield connection


@contextmanager
def preview(
    lake: Lake, manifest: Manifest, profile: Profile | None = None, as_learned: bool = True
) -> Iterator[Connection]:
    """A connection on which the main tables that a manifest would publish are views, without the archives.

    `as_learned`: reviewers' decisions stand as reference labels, and random samples as test rows.
    """
    with lake.session() as connection:
        expose_project(connection, lake, manifest.but(archives=[]))
        _expose_sources_rows(connection, lake, manifest, profile, as_learned)
        expose_labels(connection)
        for table in (*_PREVIEWED, *_PREVIEWED_CONTENT):
            connection.execute(f"create temp view {table} as {sql.read(f'tables/{table}')}")
        yield connection
