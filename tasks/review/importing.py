"""`review import`: adds a sheet's decisions to the ledger of reviews, and publishes them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from mathtag import sql
from mathtag.core import records
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.core.settings import Source
from mathtag.tasks.ingest.youtube.expiry import expiring_after
from mathtag.tasks.labeling.history import record_changes, with_changes
from mathtag.tasks.review.keys import SOURCE_DIGITS, Key, current_items, hashed
from mathtag.tasks.review.reading import SheetRow, read_sheets
from mathtag.tasks.taxonomy.store import project_framework
from mathtag.tasks.training.corrections import decisions_due
from mathtag.tasks.upkeep.edits import bring_up_to_date
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.decisions import with_current_decisions, with_entries
from mathtag.warehouse.destinations.delivery import last_deliveries
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, expiry_prefix, is_expiring
from mathtag.warehouse.publish import publish
from mathtag.warehouse.published import open_current
from mathtag.warehouse.runs import Run, open_run

Record = dict[str, Any]

_LATEST = "select distinct on (id_hash, text_hash) * from ledger order by id_hash, text_hash, reviewed_at desc"
_CHANGED = """select count(*) filter (cause = 'review') as corrected, count(*) filter (cause != 'review') as related
    from label_changes where run_id = $run_id"""


def import_sheets(project: Project, paths: Sequence[str], reading: Source) -> Record:
    """Import the usable rows, and report the others. If no decision is new, the project is left as it is."""
    lake = Lake(project)
    rows = list(read_sheets(paths, reading, project_framework(lake, lake.manifest())))
    imported: list[Record] = []
    bring_up_to_date(project)
    with expiring_after(project), open_run(lake, "review") as (run, draft):
        with open_current(project, lake.manifest()) as connection:
            _fill_in_earlier_decisions(connection, rows)
            for name, decisions in _decisions_by_source(draft, rows).items():
                entries = list(_new_entries(run, draft, name, decisions))
                if entries:
                    draft = with_entries(lake, draft, name, _for_the_ledger(connection, draft, name, entries))
                    imported += entries
        if imported:
            publish(_with_history(run, with_current_decisions(lake, draft)), run)
        with open_current(project, lake.manifest()) as connection:
            [changed] = fetch(connection, _CHANGED, run_id=run.run_id)
            accuracy = fetch(connection, "from source_quality where basis = 'sample' order by source")
    blank = sum(row.is_blank for row in rows)
    unusable = [{"location": row.location, "reason": row.problem} for row in rows if row.problem]
    return {
        "rows": len(rows),
        "blank": blank,
        "imported": len(imported),
        "unchanged": len(rows) - blank - len(imported) - len(unusable),
        "not_counting": sum(entry["reviewed_text"] is None for entry in imported),
        "unusable": unusable,
        "run_id": run.run_id if imported else None,
        "destinations": [delivery.model_dump() for delivery in last_deliveries(lake)] if imported else [],
        "sample_accuracy": accuracy,
        "decisions_to_learn": decisions_due(lake, lake.manifest()) if imported and lake.manifest().model_id else 0,
        **changed,
    }


def _fill_in_earlier_decisions(connection: Connection, rows: list[SheetRow]) -> None:
    """Give each blank row of a random sample the decision that its item already has.

    Such items came from the queue, so they are hard ones, and accuracy without them would be too high.
    They are filled in only up to the reviewer's last decision, since after it they would be the only rows counted.
    """
    reviews = fetch(connection, "select source, item_id, codes, parts, reviewer from reviews where status = 'current'")
    earlier = {Key.of(review["source"], review["item_id"], is_sample=True): review for review in reviews}
    for _, group in groupby(rows, lambda row: row.location.rpartition(":")[0]):
        sheet = list(group)
        last_filled = max((index for index, row in enumerate(sheet) if not row.is_blank), default=-1)
        if last_filled < 0 and any(row.key._replace(text=None) not in earlier for row in sheet):
            continue  # the reviewer has not begun this sheet
        for index, row in enumerate(sheet):
            review = earlier.get(row.key._replace(text=None))
            if review and row.is_blank:
                row.codes, row.parts = review["codes"], review["parts"]
                row.reviewer = review["reviewer"]
            elif index > last_filled:
                break


def _decisions_by_source(draft: Manifest, rows: list[SheetRow]) -> dict[str, list[SheetRow]]:
    """Group decisions under their source's current name. Those of an unknown source get a `problem`."""
    sources = (*draft.sources, *draft.archives)
    names = {hashed(former, SOURCE_DIGITS): source.name for source in sources for former in source.former_names}
    names |= {hashed(source.name, SOURCE_DIGITS): source.name for source in sources}
    decisions = defaultdict(list)
    for row in rows:
        if row.codes is not None and row.key.source in names:
            decisions[names[row.key.source]].append(row)
        elif row.codes is not None:
            row.problem = "this project has no such source; check --project"
    return decisions


def _decisions_by_text(rows: list[SheetRow], items: dict[str, Record]) -> dict[tuple[str, str], list[SheetRow]]:
    """Group decisions by item id and raw text's hash. Those that match no item, or disagree, get a `problem`."""
    groups = defaultdict(list)
    for row in rows:
        item = items.get(row.key.item)
        if item and row.key.text in (None, item["spaced_hash"]):
            groups[item["item_id"], item["text_hash"]].append(row)
        elif item or (row.key.text and hashed(row.item_id) == row.key.item):
            groups[item["item_id"] if item else row.item_id, row.key.text].append(row)
        else:
            row.problem = "its source has no such item, or no longer has"
    for group in groups.values():
        if any((row.codes, row.parts) != (group[0].codes, group[0].parts) for row in group):
            places = ", ".join(row.location for row in group[:3])
            for row in group:
                row.problem = f"rows {places} decide differently on one item; keep one"
    return {subject: group for subject, group in groups.items() if not group[0].problem}


def _new_entries(run: Run, draft: Manifest, name: str, rows: list[SheetRow]) -> Iterator[Record]:
    """The decisions on a source that its ledger lacks. One on an outdated text has no `reviewed_text`."""
    items = current_items(run.lake, draft.any_source(name), {row.key.item for row in rows})
    with run.lake.session() as connection:
        run.lake.expose(connection, "ledger", draft.reviews.get(name, []), records.REVIEW_LEDGER)
        latest = {(entry["id_hash"], entry["text_hash"]): entry for entry in fetch(connection, _LATEST)}
        sampled = {entry["id_hash"] for entry in fetch(connection, "select id_hash from ledger where is_sample")}
    for (item_id, text_hash), group in _decisions_by_text(rows, items).items():
        row = group[0]
        id_hash = hashed(item_id, None)
        item = items.get(row.key.item, {})
        is_current = item.get("text_hash") == text_hash
        earlier = latest.get((id_hash, text_hash), {})
        if is_current and not earlier:  # format 5 hashed a text with its spacing
            earlier = latest.get((id_hash, item["spaced_hash"]), {})
        is_sample = any(member.key.is_sample for member in group)
        is_same = (earlier.get("codes"), earlier.get("parts") or []) == (row.codes, row.parts)
        is_repeat = is_same and row.note in (None, earlier["note"])
        if not is_repeat or (is_sample and id_hash not in sampled):
            yield {
                "id_hash": id_hash,
                "text_hash": text_hash,
                "item_id": item_id,
                "reviewed_text": item["text"] if is_current else None,
                "is_sample": is_sample,
                "run_id": run.run_id,
                "codes": row.codes,
                "parts": row.parts,
                "reviewer": row.reviewer,
                "note": earlier["note"] if is_repeat else row.note,
            }


def _for_the_ledger(connection: Connection, draft: Manifest, name: str, entries: list[Record]) -> list[Record]:
    """Add the time and the model's candidates. Leave out ids and titles from YouTube's API, which may not be kept."""
    item_ids = [entry["item_id"] for entry in entries]
    rows = fetch(connection, sql.read("review/candidates"), source=name, wanted=item_ids)
    candidates = {row["item_id"]: row for row in rows}
    shared: Record = {"reviewed_at": datetime.now(UTC)}
    source = draft.any_source(name)
    if not source or is_expiring(*source.items):
        shared |= {"item_id": None, "reviewed_text": None}
    return [entry | candidates.get(entry["item_id"], {"candidates": []}) | shared for entry in entries]


def _with_history(run: Run, draft: Manifest) -> Manifest:
    """Record which labels this run's decisions change. Of an archive, those are the decided items' alone."""
    lake = run.lake
    last = lake.manifest()
    draft = record_changes(draft, run, [source.name for source in draft.sources])
    changed = run.facts["labels_changed"]
    with open_current(lake.project, last) as connection:
        for name, decisions in draft.decisions.items():
            source = draft.archive(name)
            if source and decisions != last.decisions.get(name):
                file = f"history/{expiry_prefix(decisions)}{digest(run.run_id, name)}.parquet"
                lake.expose(connection, "decisions", [decisions])
                lake.store_query(connection, file, sql.read("review/changes"), run_id=run.run_id)
                lake.expose(connection, "changes", [file])
                changed += fetch(connection, sql.read("lake/change_counts"))[0]["labels_changed"]
                draft = draft.replacing(name, with_changes(source, file, lake.count([file]) > 0))
    run.record(labels_changed=changed, items_added=0, items_removed=0)
    return draft
