"""The guards, which tell a bad export from a real change in a source."""

from collections.abc import Iterable

from mathtag import sql
from mathtag.core import records
from mathtag.core.errors import InputError
from mathtag.core.settings import FILE_NAME
from mathtag.core.words import counted
from mathtag.formats.readers.table import CUT_OFF
from mathtag.tasks.ingest.latest import have_different_dates
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import SourceState
from mathtag.warehouse.tables import expose_candidates

# Losing this few items is an ordinary edit, whatever their share.
HANDFUL = 5
# No model agrees with independent labels this often.
ECHOED_SHARE = 0.95
MIN_ECHOES = 20


def overlap(lake: Lake, last: SourceState | None, source: SourceState) -> dict[str, int]:
    """Count how a source's new items compare with its last ones."""
    with lake.session() as connection:
        lake.expose(connection, "old_items", last.items if last else [], records.ITEMS)
        lake.expose(connection, "new_items", source.items, records.ITEMS)
        return fetch(connection, sql.read("lake/overlap"))[0]


def columns_were_reconfigured(last: SourceState, source: SourceState) -> bool:
    """Whether the user has changed what the columns mean, which explains other ids and labels."""
    return last.column_settings is not None and last.column_settings != source.column_settings


def cut_off_at(lake: Lake, last: SourceState | None, source: SourceState) -> str | None:
    """Return the location of a row that the end of its file cuts off, unless the user has accepted it before."""
    if last and (last.raw, last.rejects) == (source.raw, source.rejects):
        return None
    with lake.session() as connection:
        lake.expose(connection, "rejects", source.rejects, records.REJECTS)
        lake.expose(connection, "accepted", last.rejects if last and lake.has(last.rejects) else [], records.REJECTS)
        query = "select location from rejects anti join accepted using (reason, text) where reason = $reason"
        rows = fetch(connection, query, reason=CUT_OFF)
        if not rows and source.open_ended and last and not last.answers and lake.has(last.raw):
            lake.expose(connection, "old_raw", last.raw, records.RAW)
            lake.expose(connection, "new_raw", source.raw, records.RAW)
            rows = fetch(connection, sql.read("lake/stumps"), places=source.open_ended)
    return rows[0]["location"] if rows else None


def check_not_dumps(lake: Lake, source: SourceState) -> None:
    """Refuse dumps of one catalog: read as its parts, the oldest text would win and no item would ever leave."""
    with lake.session() as connection:
        lake.expose(connection, "raw", source.raw)
        columns = "concat_ws(' ', topic, answer_id) as id, answer as text" if source.answers else "item_id as id, text"
        usable = "answer_id is not null" if source.answers else "problem is null and trim(text) != ''"
        rows = f"select {columns}, location, position from raw where {usable}"
        connection.execute(f"create temp view identified_rows as {rows}")
        pairs = fetch(connection, sql.read("lake/shared_between_files"))
    for pair in pairs:
        are_mostly_same = 2 * (pair["shared"] - pair["edited"]) >= pair["ids_of_smaller"]
        if have_different_dates(pair["first_file"], pair["file"]):
            are_dumps = are_mostly_same or pair["edited"]
        else:
            are_dumps = are_mostly_same and pair["edited"] and pair["shared"] > HANDFUL
        if are_dumps:
            raise InputError(
                f'Source "{source.name}": {pair["first_file"]} and {pair["file"]} share '
                f"{counted(pair['shared'], 'id')}, so they look like dumps of one catalog.\n"
                f'In {FILE_NAME}, set mode = "latest" to read only the newest. If they are its parts, set mode = "all".'
            )


def why_labels_look_copied(lake: Lake, source: SourceState) -> str | None:
    """Object to predictions that come back as reference labels: they would inflate accuracy and teach nothing."""
    published = lake.manifest()
    with lake.session() as connection:
        lake.expose(connection, "new_items", source.items, records.ITEMS)
        items = [name for name in published.items if lake.has([name])]
        predictions = [name for name in published.current_predictions if lake.has([name])]
        lake.expose(connection, "published_items", items, records.ITEMS)
        lake.expose(connection, "published_predictions", predictions, records.PREDICTIONS)
        opinions = [name for name in published.opinions_of(published.sources) if lake.has([name])]
        lake.expose(connection, "published_opinions", opinions, records.SECOND_OPINIONS)
        decisions = [name for name in published.source_decisions if lake.has([name])]
        lake.expose(connection, "published_decisions", decisions, records.DECISIONS)
        expose_candidates(connection, "published")
        [counts] = fetch(connection, sql.read("lake/echoes"))
    if counts["gained"] < MIN_ECHOES or counts["echoed"] < ECHOED_SHARE * counts["gained"]:
        return None
    return (
        f"{counts['echoed']:,} of its {counts['gained']:,} new reference labels repeat mathtag's own predictions. "
        "They count only if someone has checked them."
    )


def has_lost_too_many(lake: Lake, had: int, kept: int) -> bool:
    share = lake.project.settings.guards.shrunk_to
    return bool(had) and (kept <= had * min(share, 0.5) or (kept < had * share and had - kept > HANDFUL))


def why_held_back(lake: Lake, last: SourceState, source: SourceState) -> str | None:
    """Say why the source's new rows should not replace its last ones unasked."""
    is_reconfigured = columns_were_reconfigured(last, source)
    if last.answers and source.answers:
        if has_lost_too_many(lake, last.answer_count, source.answer_count):
            return f"It has shrunk from {last.answer_count:,} answers to {source.answer_count:,}."
        # Only the old roles are compared, since answers may gain a column of marks.
        return None if is_reconfigured else _changed_column(last, source, last.columns)
    if (source.items, source.columns) == (last.items, last.columns) or not lake.has(last.items):
        return None
    counts = overlap(lake, last, source)
    had = counts["old_items"]
    if has_lost_too_many(lake, had, counts["new_items"]):
        return f"It has shrunk from {had:,} items to {counts['new_items']:,}."
    if is_reconfigured:
        return None
    # A title or a unit that the source gains only adds to what is known of its items.
    gained = [role for role in source.columns if role not in ("title", "unit")]
    changed_column = _changed_column(last, source, [*last.columns, *gained])
    if last.columns and changed_column:
        return changed_column
    # Without a column of ids, an edited item has a new id too.
    if 2 * counts["same_ids"] < had or ("id" in source.columns and has_lost_too_many(lake, had, counts["same_ids"])):
        return f"Only {counts['same_ids']:,} of its {had:,} ids are still there."
    if 2 * counts["new_labeled"] < counts["old_labeled"] and source.raw != last.raw:  # or the framework has changed
        return (
            f"Its items with reference labels have fallen from {counts['old_labeled']:,} to {counts['new_labeled']:,}."
        )
    return None


def _changed_column(last: SourceState, source: SourceState, roles: Iterable[str]) -> str | None:
    for role in roles:
        before = " and ".join(f'"{name}"' for name in last.columns.get(role, []))
        now = " and ".join(f'"{name}"' for name in source.columns.get(role, []))
        if before != now:
            return f"Its {role} column was {before or 'absent'}, and is now {now or 'absent'}."
    return None
