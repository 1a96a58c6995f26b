"""The warehouse's tables, as SQL over a manifest's files."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from mathtag import sql
from mathtag.core import records
from mathtag.core.records import Profile
from mathtag.core.version import VERSION
from mathtag.model.calibration import Threshold, calibrations_of, thresholds
from mathtag.warehouse.cards import readable_card
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.frameworks import optional_file
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import PART_SPAN, Archive, Manifest, Part, SourceState
from mathtag.warehouse.opinions import expose_opinions
from mathtag.warehouse.upgrade import COMPARABLE_PROBABILITY

# These belong to no source. A publish makes them first, in this order.
FIRST_TABLES = (
    "warehouse_info",
    "standards",
    "standard_parts",
    "prerequisites",
    "crosswalk",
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
# In these, a publish replaces only the rows of the sources that have changed.
SOURCE_TABLES = (
    "items",
    "rejects",
    "unusable_labels",
    "predictions",
    "further_standards",
    "texstr_scores",
    "second_opinions",
    "label_history",
    "answer_scores",
)
# And in these, only the rows of the items that have changed, if that is all that has.
ITEM_TABLES = ("items", "predictions", "further_standards", "texstr_scores")
# These count the rows of the views of labels, by source.
COUNT_TABLES = ("label_counts", "standard_counts")
TABLES = (*FIRST_TABLES, *SOURCE_TABLES, *COUNT_TABLES, "item_versions", "sources", "models", "runs")
LABEL_VIEWS = ("labeled_items", "item_standards")
OTHER_VIEWS = (
    "standard_coverage",
    "label_changes",
    "recent_changes",
    "unit_summary",
    "review_queue",
    "held_out_items",
    "source_quality",
    "grade_quality",
    "standard_quality",
    "second_opinion_quality",
)
VIEWS = (*LABEL_VIEWS, *OTHER_VIEWS)

_PREVIEWED = (
    "standards",
    "prerequisites",
    "standard_similarity",
    "corpora",
    "items",
    "rejects",
    "unusable_labels",
    "sources",
)


def expose_content(
    connection: Connection, lake: Lake, sources: Sequence[SourceState], splits: list[str], predictions: list[str]
) -> None:
    """Give a connection the `lake_*` views of some sources' rows, and of one model's predictions."""
    lake.expose(connection, "lake_items", [name for source in sources for name in source.items], records.ITEMS)
    lake.expose(connection, "lake_rejects", [name for source in sources for name in source.rejects], records.REJECTS)
    lake.expose(connection, "lake_splits", splits, records.SPLIT_LEDGER)
    lake.expose(connection, "lake_predictions", predictions, records.PREDICTIONS)
    connection.execute(f"create or replace temp view lake_item_splits as {sql.read('lake/item_splits')}")


def narrow_to_part(connection: Connection, lake: Lake, archive: Archive, part: Part) -> None:
    """Make `lake_items` and `lake_rejects` show only the rows that one backfill added to an archive."""
    lake.expose(connection, "archive_items", archive.items, records.ITEMS)
    lake.expose(connection, "archive_rejects", archive.rejects, records.REJECTS)
    within_part = f"position between {part.offset} and {part.offset + PART_SPAN - 1}"
    for view in ("items", "rejects"):
        connection.execute(f"create or replace temp view lake_{view} as from archive_{view} where {within_part}")


def expose_candidates(connection: Connection, prefix: str) -> None:
    """Create the view `<prefix>_candidates`: the `_items` with their `_predictions`, by their units and `_decisions`.

    What the units and the decisions say is summed up here, in small tables, so call this again after changing those
    three. A query on the view then has one large join; DuckDB runs out of memory on several at once. A rule that would
    change nothing is left out.
    """
    has_decisions = fetch(connection, f"select item_id from {prefix}_decisions limit 1")
    connection.execute(sql.read("lake/decided" if has_decisions else "lake/predicted").format(prefix=prefix))
    if fetch(connection, f"select unit from {prefix}_items where unit is not null limit 1"):
        connection.execute(sql.read("lake/units"))
        connection.execute(sql.read("lake/in_units").format(prefix=prefix))
    else:
        connection.execute(f"create or replace temp view {prefix}_in_units as from {prefix}_predicted")
    if has_decisions:
        connection.execute(sql.read("lake/variants").format(prefix=prefix))
    else:
        connection.execute(f"create or replace temp view {prefix}_candidates as from {prefix}_in_units")


def expose_labels(connection: Connection) -> None:
    """Create the view `lake_labels`. It needs the views of `expose_review_rule` and `expose_content`."""
    expose_candidates(connection, "lake")
    connection.execute(sql.read("lake/doubt"))
    connection.execute(sql.read("lake/parts"))
    connection.execute(COMPARABLE_PROBABILITY)
    connection.execute(f"create or replace temp view lake_labels as {sql.read('lake/labels')}")


def _expose_sources_rows(
    connection: Connection, lake: Lake, manifest: Manifest, profile: Profile | None, with_reviews: bool
) -> None:
    """Expose one profile's sources with their predictions, or else every source without any."""
    sources = manifest.sources_of(profile) if profile else manifest.sources
    expose_content(connection, lake, sources, manifest.splits, manifest.predictions_of(profile) if profile else [])
    decisions = [manifest.decisions[source.name] for source in sources if source.name in manifest.decisions]
    if with_reviews and (decisions or manifest.opinions):
        lake.expose(connection, "lake_decisions", decisions, records.DECISIONS)
        expose_opinions(connection, lake, manifest, sources)
        lake.expose(connection, "stored_items", [name for source in sources for name in source.items], records.ITEMS)
        connection.execute(f"create temp view stored_item_splits as {sql.read('lake/item_splits')}")
        for view in ("item_splits", "items"):
            connection.execute(f"create or replace temp view lake_{view} as {sql.read(f'review/learned_{view}')}")


def _expose_sources(connection: Connection, manifest: Manifest) -> None:
    rows = [
        {"source": source.name, "is_archive": isinstance(source, Archive), **source.model_dump(exclude={"parts"})}
        | {"answers": source.answer_count, "answer_repeats": source.answers.repeats if source.answers else 0}
        for source in manifest.all_sources
    ]
    _expose_records(connection, "lake_sources", rows, records.SOURCES)


def expose_project(connection: Connection, lake: Lake, manifest: Manifest) -> None:
    """Give a connection the other `lake_*` views that the SQL files read."""
    for table in ("standards", "prerequisites", "similarity"):
        lake.expose(connection, f"lake_{table}", [f"{manifest.taxonomy}/{table}.parquet"])
    for table, schema in (("parts", records.STANDARD_PARTS), ("crosswalk", records.CROSSWALK)):
        lake.expose(connection, f"lake_{table}", optional_file(lake, manifest.taxonomy, table), schema)
    statistics = [f"{manifest.corpora}/statistics.parquet"] if manifest.corpora else []
    lake.expose(connection, "lake_corpora", statistics, records.CORPUS_STATISTICS)
    lake.expose(connection, "lake_evaluations", manifest.evaluations.values(), records.EVALUATIONS)
    for part, schema in records.EXPERIMENT_FILES.items():
        files = [study.files[part] for study in manifest.experiments.values() if part in study.files]
        lake.expose(connection, f"lake_experiment_{part}", files, schema)

    _expose_sources(connection, manifest)
    _expose_records(connection, "lake_gaps", [gap.model_dump() for gap in manifest.gaps], records.GAPS)
    studies = [{"experiment_id": name, **study.model_dump()} for name, study in manifest.experiments.items()]
    _expose_records(connection, "lake_experiments", studies, records.EXPERIMENTS)
    trainings = [training.model_dump() for training in manifest.trainings]
    trainings = [training | {"comparison": json.dumps(training["comparison"])} for training in trainings]
    _expose_records(connection, "lake_trainings", trainings, records.TRAININGS)
    backfills = [
        {"source": archive.name, **part.model_dump()} for archive in manifest.archives for part in archive.parts
    ]
    _expose_records(connection, "lake_backfills", backfills, records.BACKFILLS)
    expose_review_rule(connection, lake, manifest)


def expose_review_rule(connection: Connection, lake: Lake, manifest: Manifest) -> None:
    """Create the views that decide what needs review: `lake_decisions`, `lake_calibration` and `lake_info`."""
    lake.expose(connection, "lake_decisions", manifest.decisions.values(), records.DECISIONS)
    calibration = [
        {"model_id": model_id, "is_current": model_id == manifest.model_id, **threshold._asdict()}
        for model_id in manifest.labeling_models | {manifest.model_id}
        for threshold in _thresholds(lake, model_id)
    ]
    _expose_records(connection, "lake_calibration", calibration, records.CALIBRATION)

    label = lake.project.settings.label
    info = {
        "format_version": manifest.format_version,
        "mathtag_version": VERSION,
        "run_id": manifest.run_id,
        "model_id": manifest.model_id,
        "top_k": label.top_k,
        "review_below": max(row["review_below"] for row in calibration if row["is_current"]),
        "target_precision": label.target_precision if label.review_below is None else None,
    }
    _expose_records(connection, "lake_info", [info | lake.project.settings.texstr.model_dump()], records.INFO)


def _expose_records(connection: Connection, view: str, rows: list[dict[str, Any]], schema: pa.Schema) -> None:
    connection.register(view, pa.Table.from_pylist(rows, schema))


def _thresholds(lake: Lake, model_id: str | None) -> list[Threshold]:
    """A model that is gone must not stop the run that replaces it. Labeling and publishing do report it."""
    card = readable_card(lake.project.models / model_id) if model_id else None
    return list(thresholds(calibrations_of(card) if card else {}, lake.project.settings.label).values())


@contextmanager
def lake_views(
    lake: Lake, manifest: Manifest, profile: Profile | None = None, with_reviews: bool = False, **config: str
) -> Iterator[Connection]:
    """A connection with the lake's views of the sources and their rows."""
    with lake.session(**config) as connection:
        _expose_sources(connection, manifest)
        _expose_sources_rows(connection, lake, manifest, profile, with_reviews)
        yield connection


@contextmanager
def draft_tables(
    lake: Lake, manifest: Manifest, profile: Profile | None = None, with_reviews: bool = True
) -> Iterator[Connection]:
    """A connection on which the main tables that a manifest would publish are views, without the archives.

    With a profile, it has that profile's sources and their labels. With `with_reviews`, reviewers' decisions count as
    reference labels, reviewed random samples as test rows, and accepted second opinions as weak labels.
    """
    with lake.session() as connection:
        expose_project(connection, lake, manifest.but(archives=[]))
        _expose_sources_rows(connection, lake, manifest, profile, with_reviews)
        if profile:
            expose_labels(connection)
        for table in _PREVIEWED:
            connection.execute(f"create temp view {table} as {sql.read(f'tables/{table}')}")
        yield connection
