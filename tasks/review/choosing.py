"""`review export`: writes the items that a reviewer is to check, with their candidates."""

import secrets
from pathlib import Path
from typing import Any

from mathtag import sql
from mathtag.core import records
from mathtag.core.errors import InputError
from mathtag.core.files import atomic
from mathtag.core.project import Project
from mathtag.tasks.outputs import check_output
from mathtag.tasks.review.keys import Key, current_items, hashed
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
    "codes_retired": "the standards of its review have left the framework",
    "disputed": "the model disputes the reference label",
    "unsure": "the model is unsure",
    "not_math": "it does not look like math",
    "unread_formula": "a formula in it could not be read",
    "not_english": "it does not look like English",
}
# This runs the view's SQL on the chosen sources, so that each family is shown by an item of one of them.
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
    write = sheet_writer(out)
    if sample and limit:
        raise InputError("--sample says how many rows to draw, so leave out --limit.")
    if out.exists() and not force:
        raise InputError(f"{out} exists, and may hold a reviewer's work. Name another file with --out, or add --force.")
    check_output(out, project, force=force)
    bring_up_to_date(project)
    lake = Lake(project)
    manifest = lake.manifest()
    with open_current(project, manifest) as connection:
        if not manifest.labeling_models:
            raise InputError("Nothing is labeled yet, so there is nothing to review. Use `mathtag run`.")
        query = _SAMPLE if sample else _QUEUE.format(sql.read("views/review_queue"))
        scope = {"sources": chosen_sources(connection, sources), "count": sample or limit or QUEUE_ROWS}
        if sample:
            scope["seed"] = secrets.randbelow(10**6) if seed is None else seed
        connection.execute(f"create temp table chosen as {query}", scope)
        rows = _sheet_rows(connection, lake, manifest)
        wording = dict(connection.execute("select code, description from standards order by position").fetchall())
    if rows:
        with atomic(out) as temporary:
            write(temporary, rows, Form("review", "decision", INSTRUCTIONS, wording))
    return {"out": str(out) if rows else None, "rows": len(rows), "sample": bool(sample), "seed": scope.get("seed")}


def _sheet_rows(connection: Connection, lake: Lake, manifest: Manifest) -> list[dict[str, Any]]:
    of_archives = [name for part in manifest.parts for name in part.predictions]
    lake.expose(connection, "lake_predictions", manifest.current_predictions + of_archives, records.PREDICTIONS)
    items = [name for source in manifest.all_sources for name in source.items]
    lake.expose(connection, "lake_items", items, records.ITEMS)
    connection.execute(sql.read("lake/units"))
    connection.execute(sql.read("review/sheet_candidates"))
    rows = fetch(connection, sql.read("review/sheet"))
    for source in {row["source"] for row in rows}:
        by_hash = {hashed(row["item_id"]): row for row in rows if row["source"] == source}
        current = current_items(lake, manifest.any_source(source), by_hash)
        for id_hash, row in by_hash.items():
            row["key"] = str(Key.of(source, row["item_id"], current[id_hash]["text_hash"], row["why"] == "sample"))
            row["why"] = REASONS[row["why"]]
    if not any(row["second_opinion"] for row in rows):
        for row in rows:
            del row["second_opinion"]
    return rows
