"""What a run changes in each source's labels, and the audit of that."""

from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any, NamedTuple

from mathtag import sql
from mathtag.core import records
from mathtag.core.errors import AuditError
from mathtag.core.files import digest
from mathtag.tasks.ingest.guards import columns_were_reconfigured
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Changes, Manifest, SourceState, expiry_prefix
from mathtag.warehouse.runs import Run
from mathtag.warehouse.tables import expose_candidates

# The audit passes when fewer labels than this have changed, whatever their share.
MIN_CHANGES_TO_BLOCK = 20
_COUNTS = ("items_added", "items_removed", "labels_changed")


class _Labels(NamedTuple):
    """All that decides one source's labels."""

    items: list[str]
    predictions: list[str]
    decisions: list[str]
    opinions: list[str]
    model_id: str | None
    labeler_version: int | None


def _labels_of(manifest: Manifest, source: SourceState) -> _Labels:
    decisions = [manifest.decisions[source.name]] if source.name in manifest.decisions else []
    predictions, model_id = manifest.predictions_of(source.profile), manifest.model_of(source.profile)
    opinions = manifest.opinions_of([source])
    return _Labels(source.items, predictions, decisions, opinions, model_id, manifest.labeler_version)


def record_changes(draft: Manifest, run: Run, accepted: Collection[str]) -> Manifest:
    """Add this run's changes to each source's history. Too many changes stop the run, unless they are `accepted`."""
    lake = run.lake
    last = lake.manifest()
    sources, findings = [], []
    totals = Counter(dict.fromkeys(_COUNTS, 0))
    for source in draft.sources:
        old = last.source(source.name)
        before, after = _labels_of(last, old or source), _labels_of(draft, source)
        relabeled = (before.model_id, before.labeler_version) != (after.model_id, after.labeler_version)
        is_same = (after.items, after.decisions, after.opinions) == (before.items, before.decisions, before.opinions)
        if not (old and before.model_id):
            totals["items_added"] += lake.count(source.items)
        elif is_same and not relabeled:
            pass
        elif not lake.has([*old.items, *before.predictions, *before.decisions, *before.opinions]):
            draft = draft.with_gap(source.name, items_left=True)  # the files to compare with are damaged
        else:
            name, counts = _store_changes(run, source.name, before, after, relabeled)
            totals.update({count: counts[count] for count in _COUNTS})
            if (
                source.name not in accepted
                and (old.cleaner, old.columns) == (source.cleaner, source.columns)
                and not columns_were_reconfigured(old, source)
            ):
                findings.append(_too_many_changes(lake, source, counts))
            source = with_changes(source, name, lake.count([name]) > 0)
        sources.append(source)
    run.record(**totals)
    if any(findings):
        remedy = (
            "Nothing was published. Look at the export: its ids may have shifted against its texts or labels. "
            "If the change is meant, run again with --accept and the source's name."
        )
        raise AuditError("\n".join([*filter(None, findings), remedy]))
    return draft.but(sources=sources)


def _store_changes(run: Run, source: str, last: _Labels, draft: _Labels, relabeled: bool) -> tuple[str, dict[str, Any]]:
    lake, prefix = run.lake, expiry_prefix(*last.items, *draft.items)
    with lake.session(preserve_insertion_order="false") as connection:
        for age, manifest in (("old", last), ("new", draft)):
            lake.expose(connection, f"{age}_items", manifest.items, records.ITEMS)
            lake.expose(connection, f"{age}_predictions", manifest.predictions, records.PREDICTIONS)
            lake.expose(connection, f"{age}_decisions", manifest.decisions, records.DECISIONS)
            lake.expose(connection, f"{age}_opinions", manifest.opinions, records.SECOND_OPINIONS)
            expose_candidates(connection, age)
        # Each large join is a statement of its own, since together they would not fit in DuckDB's memory.
        causes = {"relabeled": relabeled, "decisions_differ": last.decisions != draft.decisions}
        connection.execute(f"create temp table moved_items as {sql.read('lake/moved_items')}", causes)
        for age in ("old", "new"):
            connection.execute(sql.read("lake/moved_labels").format(age=age))
        name = f"history/{prefix}{digest(run.run_id, source)}.parquet"
        facts = {"source": source, "run_id": run.run_id, "with_removed": not prefix, **causes}
        facts["same_items"] = last.items == draft.items
        lake.expose(connection, "changes", [lake.store_query(connection, name, sql.read("lake/changes"), **facts)])
        return name, fetch(connection, sql.read("lake/change_counts"))[0]


def with_changes(source: SourceState, name: str, any_changes: bool) -> SourceState:
    """Add a file to a source's history. A YouTube source keeps only its latest, since old videos' ids must go."""
    if expiry_prefix(name) and source.history:
        source = source.but(history=[], history_from=source.history[-1].at)
    return source.but(history=[*source.history, Changes(name=name, at=datetime.now(UTC))]) if any_changes else source


def _too_many_changes(lake: Lake, source: SourceState, counts: dict[str, Any]) -> str | None:
    """The audit's finding, if edits change more of the source's labels than the guard allows."""
    staying = lake.count(source.items) - counts["items_added"]
    limit = lake.project.settings.guards.max_changed_share
    if counts["suspects"] < MIN_CHANGES_TO_BLOCK or counts["suspects"] <= limit * staying:
        return None
    item_id, old_code, code = counts["example"]
    return (
        f'The audit changed_labels found that edits in "{source.name}" change {counts["suspects"]:,} of {staying:,} '
        f"labels, over guards.max_changed_share ({limit:.0%}); such as item {item_id!r}, from {old_code} to {code}."
    )
