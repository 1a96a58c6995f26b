"""Filling a warehouse file from the lake. In a copy of the last one, only the rows whose inputs differ are replaced."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from mathtag import sql
from mathtag.core import records
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.core.records import PROFILES, Profile
from mathtag.warehouse import runs
from mathtag.warehouse.cards import models_table
from mathtag.warehouse.database import Connection, fetch, literal
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Archive, Manifest, SourceState
from mathtag.warehouse.opinions import expose_opinions
from mathtag.warehouse.stale import find_stale_items
from mathtag.warehouse.tables import (
    COUNT_TABLES,
    FIRST_TABLES,
    ITEM_TABLES,
    LABEL_VIEWS,
    OTHER_VIEWS,
    SOURCE_TABLES,
    expose_content,
    expose_labels,
    expose_project,
    narrow_to_part,
)

# By table and source, a digest of all that decides the rows.
Inputs = dict[str, dict[str, str]]
# Among the tables of `Inputs`, this stands for all that decides a source's rows but its items, decisions and opinions.
RULES = "rules"
# An archive's rows of these tables are inserted once for all its parts.
_NOT_BY_PART = ("label_history", "second_opinions")
_FROM_LABELS = {"predictions", "further_standards", "texstr_scores"}


def inputs_of(project: Project, manifest: Manifest) -> Inputs:
    """An item keeps its split and, under one model, its labels. So the ledger and the predictions need no digest."""
    label, texstr = project.settings.label, project.settings.texstr
    inputs: Inputs = {table: {} for table in (*SOURCE_TABLES, *COUNT_TABLES, RULES)}
    for source in manifest.all_sources:
        models = [(manifest.model_of(source.profile), manifest.labeler_version)]
        if isinstance(source, Archive):
            models = [(part.model_id, part.labeler_version) for part in source.parts]
        labels = [source.items, *models, manifest.decisions.get(source.name)]
        judged = (labels, label.target_precision, label.review_below)
        opinions = manifest.opinions_of([source]), manifest.distrusted_kinds
        counted = (judged, opinions, manifest.taxonomy)
        by_table = {
            "items": source.items,
            "rejects": source.rejects,
            "unusable_labels": source.items,
            "predictions": (judged, label.top_k),
            "further_standards": labels,
            "texstr_scores": (labels, label.top_k, manifest.taxonomy, texstr.alpha, texstr.threshold),
            "second_opinions": opinions,
            "label_counts": counted,
            "standard_counts": counted,
            "answer_scores": source.answers and (source.answers.scores, source.answers.questions),
            "label_history": [changes.name for changes in source.history],
            RULES: (models, label, texstr, manifest.taxonomy, manifest.distrusted_kinds, source.cleaner),
        }
        for table in inputs:
            inputs[table][source.name] = digest(by_table[table])
    # These belong to no source, and seldom change.
    whole_tables = {
        "standards": manifest.taxonomy,
        **dict.fromkeys(["standard_parts", "prerequisites", "crosswalk"], manifest.taxonomy),
        "standard_similarity": (manifest.taxonomy, texstr.alpha),
        "corpora": manifest.corpora,
        "evaluations": manifest.evaluations,
        "trainings": manifest.trainings,
        "reviews": manifest.decisions,
        "history_gaps": manifest.gaps,
        **{f"experiment_{part}": manifest.experiments for part in records.EXPERIMENT_FILES},
    }
    return inputs | {table: {"": digest(key)} for table, key in whole_tables.items()}


def kept_sources(before: Inputs, now: Inputs) -> dict[str, list[str]]:
    """By table, the sources whose rows can stay."""
    return {
        table: [name for name, key in now[table].items() if before.get(table, {}).get(name) == key] for table in now
    }


def build(connection: Connection, lake: Lake, draft: Manifest, run: runs.Run, kept: dict[str, list[str]]) -> list[str]:
    """Fill an empty file, or a copy of the last warehouse if there is something to keep.

    Returns the sources of which it has replaced only the `stale_items`.
    """
    is_copy = any(kept.values())
    by_row = find_stale_items(
        connection, lake, draft, [name for name in kept[RULES] if name not in kept["label_counts"]]
    )
    kept = kept | {table: [*kept[table], *by_row] for table in ITEM_TABLES}
    expose_project(connection, lake, draft)
    for table in FIRST_TABLES:
        if not kept.get(table):
            _create(connection, table)
    if is_copy:
        for table in (*SOURCE_TABLES, *COUNT_TABLES):
            _keep_only(connection, table, kept[table])
    else:
        _expose_rows(connection, lake, draft, [], [], [])
        expose_labels(connection)
        for table in SOURCE_TABLES:
            _create(connection, table)
        _create_views(connection, LABEL_VIEWS)
        for table in COUNT_TABLES:
            _create(connection, table)
    _insert_stale_rows(connection, lake, draft, kept)
    for source in draft.sources:
        if source.name in by_row:
            _replace_stale_items(connection, lake, draft, source)
    for table in COUNT_TABLES:
        for source in draft.all_sources:
            if source.name not in kept[table]:
                connection.execute(
                    f"insert into {table} from ({sql.read(f'tables/{table}')}) where source = ?", [source.name]
                )
    _create(connection, "sources")
    connection.register("lake_models", models_table(lake.project, draft, needed=list(map(draft.model_of, PROFILES))))
    _create(connection, "models")
    run.record(**{"model_id": draft.model_id} | _row_counts(connection) | run.facts)
    connection.register("lake_runs", runs.ledger(lake, run.row(outcome="published")))
    _create(connection, "runs")
    if not is_copy:
        _create_views(connection, OTHER_VIEWS)
    return by_row


def _create_views(connection: Connection, views: Iterable[str]) -> None:
    for view in views:  # a view may read those before it
        connection.execute(f"create view {view} as {sql.read(f'views/{view}')}")


def _replace_stale_items(connection: Connection, lake: Lake, draft: Manifest, source: SourceState) -> None:
    """They are whole units and families, so their candidates come out as they would among all items."""
    expose_content(connection, lake, [source], draft.splits, draft.predictions_of(source.profile))
    lake.expose(connection, "source_items", source.items, records.ITEMS)
    connection.execute(sql.read("lake/only_stale"))
    expose_labels(connection)
    for table in ITEM_TABLES:
        is_stale = f"{table}.source = stale_items.source and {table}.item_id = stale_items.item_id"
        connection.execute(
            f"delete from {table} using stale_items where {is_stale} and {table}.source = ?", [source.name]
        )
        connection.execute(f"insert into {table} {sql.read(f'tables/{table}')}")
    # A row that is added to a file moves all those after it.
    connection.execute(sql.read("lake/moved_rows"))


def _row_counts(connection: Connection) -> dict[str, int]:
    nightly = fetch(connection, "from sources where not is_archive")
    return {name: sum(source[name] for source in nightly) for name in ("rows_read", "items", "repeats", "rejects")}


def _create(connection: Connection, table: str) -> None:
    connection.execute(f"create or replace table {table} as {sql.read(f'tables/{table}')}")


def _keep_only(connection: Connection, table: str, sources: list[str]) -> None:
    """Delete the other sources' rows, or copy these sources' out, whichever touches fewer rows."""
    kept = "list_contains(?::text[], source)"
    [(keeps_most,)] = connection.execute(
        f"select 2 * count(*) filter ({kept}) >= count(*) from {table}", [sources]
    ).fetchall()
    if keeps_most:
        connection.execute(f"delete from {table} where not {kept}", [sources])
    else:
        connection.execute(f"create or replace table {table} as from {table} where {kept}", [sources])


def _insert_stale_rows(connection: Connection, lake: Lake, draft: Manifest, kept: dict[str, list[str]]) -> None:
    def stale_tables(source: SourceState) -> list[str]:
        return [table for table in SOURCE_TABLES if source.name not in kept[table]]

    def insert(tables: Sequence[str]) -> None:
        if _FROM_LABELS.intersection(tables):  # summing up the units reads every item
            expose_labels(connection)
        for table in tables:
            connection.execute(f"insert into {table} {sql.read(f'tables/{table}')}")

    # Sources with the same model and the same stale tables are inserted together.
    groups: dict[tuple[Profile, tuple[str, ...]], list[SourceState]] = defaultdict(list)
    for source in filter(stale_tables, draft.sources):
        groups[source.profile, tuple(stale_tables(source))].append(source)
    for (profile, tables), sources in groups.items():
        _expose_rows(connection, lake, draft, sources, draft.splits, draft.predictions_of(profile))
        insert(tables)

    for archive in filter(stale_tables, draft.archives):
        for part in archive.parts:  # each has its own model
            _expose_rows(connection, lake, draft, [archive], [], part.predictions)
            narrow_to_part(connection, lake, archive, part)
            done = () if part is archive.parts[0] else _NOT_BY_PART
            insert([table for table in stale_tables(archive) if table not in done])


def _expose_rows(
    connection: Connection,
    lake: Lake,
    draft: Manifest,
    sources: list[SourceState],
    splits: list[str],
    predictions: list[str],
) -> None:
    expose_content(connection, lake, sources, splits, predictions)
    expose_opinions(connection, lake, draft, sources)
    history = [changes.name for source in sources for changes in source.history]
    lake.expose(connection, "lake_changes", history, records.LABEL_CHANGES)
    _expose_answers(connection, lake, sources)


def _expose_answers(connection: Connection, lake: Lake, sources: list[SourceState]) -> None:
    """The files of scores do not name their source, so that a rename leaves them alone."""
    lake.expose(connection, "no_answers", [], records.ANSWER_SCORES)
    parts = ["select *, null::text as source, null::text as question_source from no_answers"]
    for number, source in enumerate(sources):
        if source.answers and source.answers.scores:
            lake.expose(connection, f"answers_{number}", [source.answers.scores], records.ANSWER_SCORES)
            questions = literal(source.answers.questions) if source.answers.questions else "null"
            names = f"{literal(source.name)} as source, {questions} as question_source"
            parts.append(f"select *, {names} from answers_{number}")
    connection.execute(f"create or replace temp view lake_answer_scores as {' union all by name '.join(parts)}")
