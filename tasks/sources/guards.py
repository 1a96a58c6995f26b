"""Telling a bad export from a change."""

from collections.abc import Iterable

from mathtag import sql
from mathtag.core import records
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import SourceState


def overlap(lake: Lake, last: SourceState | None, source: SourceState) -> dict[str, int]:
    with lake.session() as connection:
        lake.expose(connection, "old_items", last.items if last else [], records.ITEMS)
        lake.expose(connection, "new_items", source.items, records.ITEMS)
        return fetch(connection, sql.read("lake/overlap"))[0]


def was_retold(last: SourceState, source: SourceState) -> bool:
    """Whether the user has changed what the columns mean, which explains other ids and labels."""
    return last.told is not None and last.told != source.told


def objection(lake: Lake, last: SourceState, source: SourceState) -> str | None:
    """Why the source's new rows should not replace its last ones unasked."""
    if last.answers and source.answers:
        had, has = last.answer_count, source.answer_count
        if has <= had * lake.project.settings.guards.shrunk_to:
            return f"It has shrunk from {had:,} answers to {has:,}."
        return None if was_retold(last, source) else _other_columns(last, source, last.columns)  # it may gain marks
    if (source.items, source.columns) == (last.items, last.columns) or not lake.has(last.items):
        return None
    counts = overlap(lake, last, source)
    had, has = counts["old_items"], counts["new_items"]
    if had and has <= had * lake.project.settings.guards.shrunk_to:
        return f"It has shrunk from {had:,} items to {has:,}."
    if was_retold(last, source):
        return None
    if last.columns and (reason := _other_columns(last, source, last.columns | source.columns)):
        return reason
    if 2 * counts["same_ids"] < had:
        return f"Only {counts['same_ids']:,} of its {had:,} ids are still there."
    if 2 * counts["new_labeled"] < counts["old_labeled"]:
        return (
            f"Its items with reference labels have fallen from {counts['old_labeled']:,} to {counts['new_labeled']:,}."
        )
    return None


def _other_columns(last: SourceState, source: SourceState, jobs: Iterable[str]) -> str | None:
    for job in jobs:
        before, now = (" and ".join(f'"{name}"' for name in one.columns.get(job, [])) for one in (last, source))
        if before != now:
            return f"Its {job} column was {before or 'absent'}, and is now {now or 'absent'}."
    return None
