"""`review import`: entering a sheet's decisions in the ledger, and publishing them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from mathtag import sql
from mathtag.core import records
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.core.settings import Source
from mathtag.tasks.ingest.youtube.expiry import expiring_after
from mathtag.tasks.labeling.history import with_changes
from mathtag.tasks.review.keys import SOURCE_DIGITS, hashed, items_today
from mathtag.tasks.review.reading import Blank, Decision, Unusable, read_sheets
from mathtag.tasks.review.samples import earlier_decisions_in_samples
from mathtag.tasks.upkeep.edits import bring_up_to_date
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.decisions import resolved, with_entries
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, is_expiring, prefix_after
from mathtag.warehouse.publish import publish
from mathtag.warehouse.published import open_current
from mathtag.warehouse.runs import Run, open_run

_LATEST = "select distinct on (id_hash, text_hash) * from ledger order by id_hash, text_hash, reviewed_at desc"


def import_sheets(project: Project, paths: Sequence[str], reading: Source) -> dict[str, Any]:
    """Rows that cannot be used are reported, and the others taken. If none is new, the project is left alone."""
    rows, lake = list(read_sheets(paths, reading, project.framework)), Lake(project)
    unusable = [row for row in rows if isinstance(row, Unusable)]
    counts = Counter(imported=0, unchanged=0, not_counting=0)
    bring_up_to_date(project)
    with expiring_after(project), open_run(lake, "review") as (run, draft):
        with open_current(project, lake.manifest()) as connection:
            earlier = earlier_decisions_in_samples(connection, rows)
            given = [row for row in rows if isinstance(row, Decision)]
            for name, decisions in _by_source(draft, given + earlier, unusable).items():
                if entries := _new_entries(run, draft, name, decisions, unusable, counts):
                    draft = with_entries(lake, draft, name, _with_candidates(connection, draft, name, entries))
        if counts["imported"]:
            publish(_with_history(run, resolved(lake, draft)), run)
        with open_current(project, lake.manifest()) as connection:
            samples = fetch(connection, "from source_quality where basis = 'sample' order by source")
    places = {row.location: number for number, row in enumerate(rows)}
    return {
        "rows": len(rows),
        "blank": sum(isinstance(row, Blank) for row in rows) - len(earlier),
        **counts,
        "unusable": [row._asdict() for row in sorted(unusable, key=lambda row: places[row.location])],
        "run_id": run.run_id if counts["imported"] else None,
        "sample_accuracy": samples,
    }


def _by_source(draft: Manifest, decisions: list[Decision], unusable: list[Unusable]) -> dict[str, list[Decision]]:
    """A source may have been renamed since its sheet was made."""
    sources = (*draft.sources, *draft.archives)
    names = {former: one.name for one in sources for former in one.former_names} | {
        one.name: one.name for one in sources
    }
    by_hash, found = {hashed(written, SOURCE_DIGITS): name for written, name in names.items()}, defaultdict(list)
    for decision in decisions:
        if name := by_hash.get(decision.key.source):
            found[name].append(decision)
        else:
            unusable.append(Unusable(decision.location, "this project has no such source; check --project"))
    return found


def _new_entries(
    run: Run, draft: Manifest, name: str, decisions: list[Decision], unusable: list[Unusable], counts: Counter[str]
) -> list[dict[str, Any]]:
    lake, source, now = run.lake, draft.any_source(name), datetime.now(UTC)
    today = items_today(lake, source, {decision.key.item for decision in decisions})
    with lake.session() as connection:
        lake.expose(connection, "ledger", draft.reviews.get(name, []), records.REVIEW_LEDGER)
        latest = {(row["id_hash"], row["text_hash"]): row for row in fetch(connection, _LATEST)}
        sampled = {row["id_hash"] for row in fetch(connection, "select id_hash from ledger where is_sample")}
    entries = []
    for (item_id, text_hash), [decision, *others] in _agreeing(decisions, today, unusable):
        counts["unchanged"] += len(others)
        item, id_hash = today.get(decision.key.item, {}), hashed(item_id, None)
        counting = item.get("text_hash") == text_hash
        known = latest.get((id_hash, text_hash)) or (latest.get((id_hash, item["spaced_hash"])) if counting else None)
        is_sample = any(one.key.is_sample for one in (decision, *others))
        is_same = known and known["codes"] == decision.codes and decision.note in (None, known["note"])
        if is_same and (id_hash in sampled or not is_sample):
            counts["unchanged"] += 1
            continue
        counts.update(imported=1, not_counting=int(not counting))
        entries.append(
            {
                "id_hash": id_hash,
                "text_hash": text_hash,
                "item_id": item_id,
                "reviewed_text": item["text"] if counting else None,
                "is_sample": is_sample,
                "reviewed_at": now,
                "run_id": run.run_id,
                "codes": decision.codes,
                "reviewer": decision.reviewer,
                "note": known["note"] if known and is_same else decision.note,
            }
        )
    return entries


def _with_candidates(
    connection: Connection, draft: Manifest, name: str, entries: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """As the ledger keeps them: with what the model said, and without the ids and titles of YouTube's API."""
    wanted = [entry["item_id"] for entry in entries]
    rows = fetch(connection, sql.read("review/candidates"), source=name, wanted=wanted)
    found = {row["item_id"]: row for row in rows}
    source = draft.any_source(name)
    hidden = {} if source and not is_expiring(*source.items) else {"item_id": None, "reviewed_text": None}
    return [entry | found.get(entry["item_id"], {"candidates": []}) | hidden for entry in entries]


def _agreeing(
    decisions: list[Decision], today: dict[str, dict[str, Any]], unusable: list[Unusable]
) -> Iterator[tuple[tuple[str, str], list[Decision]]]:
    """The rows about each item and raw text, where they say the same."""
    groups: dict[tuple[str, str], list[Decision]] = defaultdict(list)
    for decision in decisions:
        key = decision.key
        if item := today.get(key.item):
            text_hash = key.text if key.text and key.text != item["spaced_hash"] else item["text_hash"]
            groups[item["item_id"], text_hash].append(decision)
        elif key.text and hashed(decision.written_id) == key.item:
            groups[decision.written_id, key.text].append(decision)
        else:
            unusable.append(Unusable(decision.location, "its source has no such item, or no longer has"))
    for about, group in groups.items():
        if all(one.codes == group[0].codes for one in group):
            yield about, group
        else:
            reason = f"rows {', '.join(one.location for one in group[:3])} decide differently on one item; keep one"
            unusable += [Unusable(one.location, reason) for one in group]


def _with_history(run: Run, draft: Manifest) -> Manifest:
    lake, last, changed = run.lake, run.lake.manifest(), 0
    with open_current(lake.project, last) as connection:
        for name, stored in draft.decisions.items():
            if stored != last.decisions.get(name) and (source := draft.any_source(name)):
                lake.expose(connection, "decisions", [stored])
                query = "with decided as (from decisions where status = 'current' and run_id = $run_id) "
                file = f"history/{prefix_after(stored)}{digest(run.run_id, name)}.parquet"
                lake.store_query(connection, file, query + sql.read("review/changes"), run_id=run.run_id)
                lake.expose(connection, "changes", [file])
                changed += fetch(connection, sql.read("lake/change_counts"))[0]["labels_changed"]
                draft = draft.replacing(name, with_changes(source, file, lake.count([file]) > 0))
    run.enter(labels_changed=changed, items_added=0, items_removed=0)
    return draft
