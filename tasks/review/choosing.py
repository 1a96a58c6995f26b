"""`review export`: writes the items that a reviewer is to check, with their candidates."""

import json
import secrets
from pathlib import Path
from typing import Any

from mathtag import sql
from mathtag.core import records
from mathtag.core.errors import InputError
from mathtag.core.files import atomic
from mathtag.core.framework import Framework
from mathtag.core.project import Project
from mathtag.formats.readers.cells import as_text
from mathtag.formats.readers.names import plain, present
from mathtag.tasks.outputs import check_output
from mathtag.tasks.review.keys import CHECK, Key, check_of, current_items, hashed
from mathtag.tasks.review.reading import has_numbered_codes
from mathtag.tasks.review.sheets import Form, sheet_writer
from mathtag.tasks.scope import Scope
from mathtag.tasks.taxonomy.store import project_framework
from mathtag.tasks.upkeep.edits import bring_up_to_date, open_scope
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.published import check_is_current
from mathtag.warehouse.tables import expose_candidates

QUEUE_ROWS = 100
MOST_OWN_COLUMNS = 8
INSTRUCTIONS = (
    'In the sheet "review", fill in the yellow column, decision, for each item that you check. You can:',
    "    pick one of the suggested standards from the list in the cell{numbers}",
    '    type any other code, such as {code}; the sheet "standards" has them all',
    "    type several, the main one first, with semicolons between them",
    "    pick or type none, if no standard fits",
    "Leave it empty to skip an item. A note counts only beside a decision.",
    "You may sort, filter and delete rows. Apart from decision, note and reviewer, leave the cells as they are.",
    "When you are done, or want to pause, save the file and send it back. You can go on in the same file later.",
)
REASONS = {
    "sample": "drawn at random",
    "text_changed": "the text has changed since its review",
    "codes_retired": "the standards of its review have left the framework",
    "disputed": "the model disputes the reference label",
    "unsure": "the model is unsure",
    "not_math": "it does not look like math",
    "unread_formula": "a formula in it could not be read",
    "not_english": "it is not in a language that the model reads",
}
_QUEUE = """select source, item_id, reason, -priority as place from review_queue
    order by place, source, item_id limit $count"""
_SAMPLE = """select source, item_id, 'sample' as reason, md5(concat_ws(' ', $seed, source, item_id)) as place
    from items order by place limit $count"""
# These are left out if no row has them.
_OPTIONAL = ("grade", "unit", "title", "link", "second_opinion", "reference", "earlier_review", "second_code")
_CHOICES = ("second_code", "code_1", "code_2", "code_3", "no_code")

Row = dict[str, Any]


def export_sheet(
    project: Project, out: Path, scope: Scope, limit: int | None, sample: int | None, seed: int | None, force: bool
) -> dict[str, Any]:
    write = sheet_writer(out)
    if sample and limit:
        raise InputError("--sample says how many rows to draw, so leave out --limit.")
    if out.exists() and not force:
        raise InputError(f"{out} exists, and may hold a reviewer's work. Name another file with --out, or add --force.")
    check_output(out, project, force=force)
    bring_up_to_date(project)
    lake = Lake(project)
    with open_scope(project, scope) as connection:
        manifest = lake.manifest()
        check_is_current(connection, project, manifest)
        if not manifest.labeling_models:
            raise InputError("Nothing is labeled yet, so there is nothing to review. Use `mathtag run`.")
        draw = {"count": sample or limit or QUEUE_ROWS}
        if sample:
            draw["seed"] = secrets.randbelow(10**6) if seed is None else seed
        connection.execute(f"create temp table chosen as {_SAMPLE if sample else _QUEUE}", draw)
        rows = _chosen_rows(connection, lake, manifest)
    if rows:
        framework = project_framework(lake, manifest)
        with atomic(out) as temporary:
            write(temporary, _for_editors(rows, framework), _form(framework, rows))
    facts = {"sample": bool(sample), "seed": draw.get("seed"), "is_of_part": bool(scope.grades or scope.units)}
    return {"out": str(out) if rows else None, "rows": len(rows), **facts}


def _chosen_rows(connection: Connection, lake: Lake, manifest: Manifest) -> list[Row]:
    of_archives = [name for part in manifest.parts for name in part.predictions]
    lake.expose(connection, "lake_predictions", manifest.current_predictions + of_archives, records.PREDICTIONS)
    items = [name for source in manifest.all_sources for name in source.items]
    lake.expose(connection, "lake_items", items, records.ITEMS)
    lake.expose(connection, "sheet_decisions", manifest.decisions.values(), records.DECISIONS)
    connection.execute(sql.read("review/sheet_candidates"))
    expose_candidates(connection, "sheet")
    connection.execute(sql.read("report/link"))
    rows = fetch(connection, sql.read("review/sheet"))
    for source in {row["source"] for row in rows}:
        by_hash = {hashed(row["item_id"]): row for row in rows if row["source"] == source}
        current = current_items(lake, manifest.any_source(source), by_hash)
        for id_hash, row in by_hash.items():
            row["key"] = str(Key.of(source, row["item_id"], current[id_hash]["text_hash"], row["why"] == "sample"))
            row["why"] = REASONS[row["why"]]
    return rows


def _form(framework: Framework, rows: list[Row]) -> Form:
    numbers = "" if has_numbered_codes(framework) else ", or type its number: 1, 2 or 3"
    instructions = [line.format(numbers=numbers, code=rows[0]["code_1"] or framework.codes[0]) for line in INSTRUCTIONS]
    wording = {}
    for standard in framework.standards:
        wording[standard.code] = standard.description
        wording |= {part.code: part.summary for part in framework.parts if part.parent == standard.code}
    hidden = [*_CHOICES, "key", CHECK, *(["source"] if len({row["source"] for row in rows}) == 1 else [])]
    return Form("review", "decision", instructions, wording, _CHOICES, hidden)


def _for_editors(rows: list[Row], framework: Framework) -> list[Row]:
    """Leave out the empty columns, and add the items' own."""
    last = ["source", *_CHOICES, "key"]
    left_out = {"metadata"} | {name for name in _OPTIONAL if not any(row[name] for row in rows)}
    first = [name for name in rows[0] if name not in last]
    own = [{name: as_text(value, "; ") for name, value in json.loads(row["metadata"] or "{}").items()} for row in rows]
    headers = _own_headers(rows, own)
    sheet = []
    for row, columns in zip(rows, own, strict=True):
        cells = {name: row[name] for name in first} | {header: columns.get(name) for name, header in headers.items()}
        cells |= {name: row[name] for name in last}
        cells = {name: value for name, value in cells.items() if name not in left_out}
        sheet.append(cells | {CHECK: check_of(cells, framework)})
    return sheet


def _own_headers(rows: list[Row], own: list[dict[str, str]]) -> dict[str, str]:
    """By an own column's name, its header. One that the sheet shows already, such as the unit, has none."""
    headers: dict[str, str] = {}
    for name in dict.fromkeys(name for columns in own for name in columns):
        pairs = [(columns[name], row) for columns, row in zip(own, rows, strict=True) if columns.get(name)]
        repeats = all(value in (row["unit"], row["title"]) for value, row in pairs)
        repeats = repeats or any(value == row["link"] for value, row in pairs)
        if not (repeats or plain(name) in ("grade", "unit", "title")) and len(headers) < MOST_OWN_COLUMNS:
            headers[name] = f"source_{name}" if present([name], [*rows[0], CHECK]) else name
    return headers
