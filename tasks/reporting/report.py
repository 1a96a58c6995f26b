"""`report`: the warehouse as one HTML page. Its lists are capped, so its size does not grow with the catalog."""

from collections import defaultdict
from datetime import timedelta
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from mathtag import sql
from mathtag.core.errors import InputError
from mathtag.core.files import atomic
from mathtag.core.project import Project
from mathtag.tasks.experiment.tables import experiment_ids, summary_of
from mathtag.tasks.outputs import check_output
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.published import open_current
from mathtag.warehouse.runs import recent_runs

SAMPLES = 3
SAMPLE_CHARACTERS = 200
# A standard with fewer confident items is drawn lighter.
FEW = 5
MAX_LISTED = 12
MAX_RUNS = 10

_LOADER = FileSystemLoader(Path(__file__).with_name("templates"))
_PAGES = Environment(loader=_LOADER, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_PAGES.filters |= {
    "number": lambda count: "" if count is None else f"{count:,}",
    "percent": lambda share: "" if share is None else f"{share:.0%}",
    "moment": lambda moment: f"{moment:%Y-%m-%d %H:%M}" if moment else "",
    "cut": lambda text, length: text if len(text) <= length else f"{text[:length]}…",
    "took": lambda span: timedelta(seconds=round(span.total_seconds())),
}


def write_report(project: Project, out: Path | None) -> dict[str, Any]:
    out = out or project.root / "report.html"
    if out.is_dir() or out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: the report is a web page. Name a file that ends in .html.")
    check_output(out, project)
    with open_current(project) as connection:
        context = _context(connection) | _second_opinions(connection, Lake(project).manifest())
    runs = recent_runs(Lake(project), MAX_RUNS)
    page = _PAGES.get_template("report.html").render(context, name=project.root.name, runs=runs, few=FEW)
    with atomic(out) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return {"out": str(out), "bytes": out.stat().st_size, "run_id": context["info"]["run_id"]}


def _context(connection: Connection) -> dict[str, Any]:
    """The data that the templates show."""
    [info] = fetch(connection, "from warehouse_info left join (select run_id, finished_at from runs) using (run_id)")
    standards = fetch(connection, sql.read("report/coverage"), count=SAMPLES, characters=SAMPLE_CHARACTERS, few=FEW)
    grades: dict[str, dict[str, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for standard in standards:
        grades[standard["grade"]][standard["domain"]].append(standard)
    return {
        "info": info,
        "needs_review": fetch(connection, sql.read("report/overview"))[0]["needs_review"],
        "standards": standards,
        "grades": grades,
        "wording": {standard["code"]: standard["description"] for standard in standards},
        "built_in_wording": any(standard["origin"] == "builtin" for standard in standards),
        "night": next(iter(fetch(connection, sql.read("report/night"))), None),
        "changes": _example(connection, "last_night"),
        "reviews": dict(connection.execute("select status, count(*) from reviews group by status").fetchall()),
        "trust": fetch(connection, sql.read("examples/trust")),
        "calibration": fetch(connection, sql.read("report/calibration")),
        "confused": _example(connection, "confused_pairs"),
        "answers": fetch(connection, sql.read("answers/verdicts")),
        "weakest_answers": _example(connection, "answers_by_standard"),
        "experiment": next((summary_of(connection, name) for name in experiment_ids(connection)), None),
        "sources": fetch(connection, "from sources order by source"),
        "rejects": _example(connection, "rejects_by_reason"),
    }


def _second_opinions(connection: Connection, manifest: Manifest) -> dict[str, Any]:
    if not manifest.opinions:
        return {"opinions": None}
    [counts] = fetch(
        connection, "select count(*) as answered, count(*) filter (is_accepted) as accepted from second_opinions"
    )
    quality = fetch(connection, "from second_opinion_quality")
    return {"opinions": counts | {"llm": manifest.llm, "quality": quality, "distrusted": manifest.distrusted_kinds}}


def _example(connection: Connection, name: str) -> list[dict[str, Any]]:
    return fetch(connection, f"from ({sql.read(f'examples/{name}')}) limit {MAX_LISTED}")
