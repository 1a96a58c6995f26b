"""Filling a warehouse file from the lake. In a copy of the last one, only the rows whose inputs differ are replaced."""

from collections.abc import Collection, Iterator

import duckdb
from duckdb.sqltypes import VARCHAR

from mathtag import sql
from mathtag.core import records
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.warehouse import runs
from mathtag.warehouse.cards import models_table
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Archive, Manifest, SourceState
from mathtag.warehouse.tables import FIRST_TABLES, SOURCE_TABLES, VIEWS, expose_content, expose_labels, expose_project

# By table and source, a digest of all that decides the rows.
Inputs = dict[str, dict[str, str]]

# An archive's parts lie this far apart in its positions.
PART_SPAN = 2**40
# The one large table that belongs to no source.
_PAIRS = "standard_similarity"


def inputs_of(project: Project, manifest: Manifest) -> Inputs:
    """An item keeps its side and, under one model, its labels; so the split ledger and predictions need no digest."""
    label, texstr = project.settings.label, project.settings.texstr

    def by_table(source: SourceState) -> dict[str, object]:
        if isinstance(source, Archive):
            labelers: list[object] = [(part.model_id, part.labeler_version) for part in source.parts]
        else:
            labelers = [(manifest.model_of(source.profile), manifest.labeler_version)]
        labels = [source.items, *labelers]
        judged = (labels, label.target_precision, label.review_below)
        counted = (judged, manifest.decisions.get(source.name))
        return {
            "items": source.items,
            "rejects": source.rejects,
            "unusable_labels": source.items,
            "predictions": (judged, label.top_k),
            "texstr_scores": (labels, label.top_k, manifest.taxonomy, texstr.alpha, texstr.threshold),
            "label_counts": counted,
            "standard_counts": counted,
            "answer_scores": source.answers and (source.answers.scores, source.answers.questions),
            "label_history": [changes.name for changes in source.history],
        }

    sources = {source.name: by_table(source) for source in (*manifest.sources, *manifest.archives)}
    pairs = {_PAIRS: {"": digest(manifest.taxonomy, texstr.alpha)}}
    return pairs | {table: {name: digest(one[table]) for name, one in sources.items()} for table in SOURCE_TABLES}


def kept_sources(before: Inputs, now: Inputs) -> dict[str, list[str]]:
    """By table, the sources whose rows can stay."""
    return {
        table: [name for name, key in now[table].items() if before.get(table, {}).get(name) == key] for table in now
    }


def build(connection: Connection, lake: Lake, draft: Manifest, run: runs.Run, kept: dict[str, list[str]]) -> None:
    expose_project(connection, lake, draft)
    for table in FIRST_TABLES:
        if not kept.get(table):
            _create(connection, table)
    _expose_rows(connection, lake, [], [], [])
    for table in SOURCE_TABLES:
        if kept[table]:
            _keep_only(connection, table, kept[table])
        else:
            _create(connection, table)
    for tables in _stale_rows(connection, lake, draft, kept):
        for table in tables:
            connection.execute(f"insert into {table} {sql.read(f'tables/{table}')}")
    _create(connection, "sources")
    connection.register("lake_models", models_table(lake.project, draft, needed=[draft.model_id, draft.distilled_id]))
    _create(connection, "models")
    run.enter(**{"model_id": draft.model_id} | _row_counts(connection) | run.facts)
    connection.register("lake_runs", runs.ledger(lake, run.row(outcome="published")))
    _create(connection, "runs")
    for view in VIEWS:  # each may rest on those before it
        connection.execute(f"create or replace view {view} as {sql.read(f'views/{view}')}")


def _row_counts(connection: Connection) -> dict[str, int]:
    nightly = fetch(connection, "from sources where not is_archive")
    return {name: sum(source[name] for source in nightly) for name in ("rows_read", "items", "repeats", "rejects")}


def _create(connection: Connection, table: str) -> None:
    connection.execute(f"create or replace table {table} as {sql.read(f'tables/{table}')}")


def _keep_only(connection: Connection, table: str, sources: list[str]) -> None:
    """Delete the other rows, or copy these out, whichever touches fewer."""
    kept = "list_contains(?, source)"
    [(most,)] = connection.execute(
        f"select 2 * count(*) filter ({kept}) >= count(*) from {table}", [sources]
    ).fetchall()
    if most:
        connection.execute(f"delete from {table} where not {kept}", [sources])
    else:
        connection.execute(f"create or replace table {table} as from {table} where {kept}", [sources])


def _stale_rows(
    connection: Connection, lake: Lake, draft: Manifest, kept: dict[str, list[str]]
) -> Iterator[Collection[str]]:
    """Expose one group of rows after another, and yield the tables that lack them."""

    def stale(source: SourceState) -> tuple[str, ...]:
        return tuple(table for table in SOURCE_TABLES if source.name not in kept[table])

    for profile in draft.profiles:
        for tables in filter(None, dict.fromkeys(map(stale, draft.sources_of(profile)))):
            sources = [source for source in draft.sources_of(profile) if stale(source) == tables]
            _expose_rows(connection, lake, sources, draft.splits, draft.predictions_of(profile))
            yield tables
    for archive in filter(stale, draft.archives):
        for part in archive.parts:  # each has its own model
            once = archive if part is archive.parts[0] else archive.but(history=[])
            _expose_rows(connection, lake, [once], [], part.predictions)
            within = f"position between {part.offset} and {part.offset + PART_SPAN - 1}"
            for view, names in (("items", archive.items), ("rejects", archive.rejects)):
                lake.expose(connection, f"archive_{view}", names)
                connection.register(f"lake_{view}", connection.sql(f"from archive_{view} where {within}"))
            yield stale(archive)


def _expose_rows(
    connection: Connection, lake: Lake, sources: list[SourceState], splits: list[str], predictions: list[str]
) -> None:
    expose_content(connection, lake, sources, splits, predictions)
    expose_labels(connection)
    history = [changes.name for source in sources for changes in source.history]
    lake.expose(connection, "lake_changes", history, records.LABEL_CHANGES)
    _expose_answers(connection, lake, sources)


def _expose_answers(connection: Connection, lake: Lake, sources: list[SourceState]) -> None:
    def named(number: int, files: list[str], **names: str | None) -> duckdb.DuckDBPyRelation:
        lake.expose(connection, view := f"stored_answers_{number}", files, records.ANSWER_SCORES)
        constants = (duckdb.ConstantExpression(name).cast(VARCHAR).alias(column) for column, name in names.items())
        return connection.sql(f"from {view}").select(duckdb.StarExpression(), *constants)

    rows = named(0, [], source=None, question_source=None)
    for number, one in enumerate(sources, 1):
        if one.answers and one.answers.scores:
            rows = rows.union(
                named(number, [one.answers.scores], source=one.name, question_source=one.answers.questions)
            )
    connection.register("lake_answer_scores", rows)
