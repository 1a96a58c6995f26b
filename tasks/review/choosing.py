"""`review export`: the items that a reviewer is to look at, with their candidates."""

import secrets
from pathlib import Path
from typing import Any

from mathtag import sql
from mathtag.core import records
from mathtag.core.errors import InputError
from mathtag.core.files import atomic
from mathtag.core.project import Project
from mathtag.tasks.outputs import check_output
from mathtag.tasks.review.keys import Key, hashed, items_today
from mathtag.tasks.review.sheets import Form, sheet_writer
from mathtag.tasks.upkeep.edits import bring_up_to_date
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.published import chosen_sources, open_current

QUEUE_ROWS = 100
INSTRUCTIONS = (
    'In the sheet "review", fill in the yellow column for each item that you check:',
    "    1, 2 or 3 for one of the candidates",
    '    a code, such as 5.NF.A.1; the sheet "standards" has them all',
    "    several, the main one first, such as: 5.NF.A.1; 2",
    "    none, if no standard fits",
    "Leave it empty to skip an item. The columns reviewer and note are yours to use.",
    "You may sort, filter and delete rows. Leave the column key as it is.",
    "Save the file as a workbook or a CSV, and then: mathtag review import FILE",
)
REASONS = {
    "sample": "drawn at random",
    "text_changed": "the text has changed since its review",
    "disputed": "the model disputes the reference label",
    "unsure": "the model is unsure",
    "not_math": "it does not look like math",
    "not_english": "it does not look like English",
}
# The view's own SQL, so that a family is shown by an item of the chosen sources.
_QUEUE = """with items as not materialized (from warehouse.items where list_contains($sources, source))
    select source, item_id, reason, -priority as place from ({}) order by place, source, item_id limit $count"""
_SAMPLE = """select source, item_id, 'sample' as reason, md5(concat_ws(' ', $seed, source, item_id)) as place
    from items where list_contains($sources, source) order by place limit $count"""


def export_sheet(
    project: Project,
    out: Path,
    sources: list[str],
    limit: int | None,
    sample: int | None,
    seed: int | None,
    force: bool,
) -> dict[str, Any]:
    write, lake = sheet_writer(out), Lake(project)
    if sample and limit:
        raise InputError("--sample says how many rows to draw, so leave out --limit.")
    if out.exists() and not force:
        raise InputError(f"{out} exists, and may hold a reviewer's work. Name another file with --out, or add --force.")
    check_output(out, project, force=force)
    bring_up_to_date(project)
    manifest, drawn = lake.manifest(), {"seed": secrets.randbelow(10**6) if seed is None else seed} if sample else {}
    with open_current(project, manifest) as connection:
        if not manifest.labeling_models:
            raise InputError("Nothing is labeled yet, so there is nothing to review. Use `mathtag run`.")
        query = _SAMPLE if sample else _QUEUE.format(sql.read("views/review_queue"))
        scope = {"sources": chosen_sources(connection, sources), "count": sample or limit or QUEUE_ROWS}
        connection.execute(f"create temp table chosen as {query}", scope | drawn)
        wording = dict(connection.execute("select code, description from standards order by position").fetchall())
        rows = _sheet_rows(connection, lake, manifest, wording)
    if rows:
        with atomic(out) as temporary:
            write(temporary, rows, Form("review", "decision", INSTRUCTIONS, wording))
    return {"out": str(out) if rows else None, "rows": len(rows), "sample": bool(sample), "seed": drawn.get("seed")}


def _sheet_rows(
    connection: Connection, lake: Lake, manifest: Manifest, wording: dict[str, str]
) -> list[dict[str, Any]]:
    files = manifest.current_predictions
    files += [name for part in manifest.parts for name in part.predictions]
    lake.expose(connection, "lake_predictions", files, records.PREDICTIONS)
    items, rows = fetch(connection, sql.read("review/sheet")), []
    today = {
        name: items_today(
            lake, manifest.any_source(name), [hashed(one["item_id"]) for one in items if one["source"] == name]
        )
        for name in {item["source"] for item in items}
    }
    for number, item in enumerate(items, 1):
        raw = today[item["source"]][hashed(item["item_id"])]
        row = {"row": number, "text": item["text"], "decision": None}
        for rank, (code, probability) in enumerate(zip(item["codes"], item["probabilities"], strict=True), 1):
            row |= {f"code_{rank}": code, f"probability_{rank}": probability, f"wording_{rank}": wording[code]}
        earlier = item["earlier_codes"]
        row |= {
            "reference": "; ".join(item["reference_codes"]) or None,
            "earlier_review": None if earlier is None else "; ".join(earlier) or "none",
            "why": REASONS[item["reason"]],
            "reviewer": None,
            "note": None,
            **{name: item[name] for name in ("source", "item_id", "kind")},
            "key": str(Key.of(item["source"], item["item_id"], raw["text_hash"], item["reason"] == "sample")),
        }
        rows.append(row)
    return rows
