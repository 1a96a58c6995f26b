"""`report`: the warehouse as one HTML page. Its lists are capped, so its size does not grow with the catalog."""

from collections import defaultdict
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from mathtag import sql
from mathtag.core.errors import InputError
from mathtag.core.files import atomic
from mathtag.core.framework import Framework
from mathtag.core.intervals import LEAST_ROWS_TO_TELL
from mathtag.core.project import Project
from mathtag.core.words import counted
from mathtag.tasks.experiment.tables import experiment_ids, summary_of
from mathtag.tasks.outputs import check_output
from mathtag.tasks.scope import WHOLE, Scope, with_courses
from mathtag.tasks.taxonomy.store import project_framework
from mathtag.tasks.upkeep.edits import open_scope
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.runs import recent_runs

SAMPLES = 3
SAMPLE_CHARACTERS = 200
# A standard with fewer confident items is drawn lighter.
FEW = 5
MAX_LISTED = 12
MAX_RUNS = 10
MAX_UNITS = 300
# Of the items without a grade. Fewer labels than this do not make a grade one of the catalog's.
LEAST_GRADE_SHARE = 0.02

_LOADER = FileSystemLoader(Path(__file__).with_name("templates"))
_PAGES = Environment(loader=_LOADER, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_PAGES.filters |= {
    "number": lambda count: "" if count is None else f"{count:,}",
    "counted": counted,
    "percent": lambda share: "" if share is None else f"{share:.0%}",
    "moment": lambda moment: f"{moment:%Y-%m-%d %H:%M}" if moment else "",
    "cut": lambda text, length: text if len(text) <= length else f"{text[:length]}…",
    "anchor": lambda names: quote("-".join(map(str, names)).replace(".", "-"), safe="").replace("%", "_"),
    "took": lambda span: timedelta(seconds=round(span.total_seconds())),
}


def write_report(project: Project, out: Path | None, scope: Scope = WHOLE, all_grades: bool = False) -> dict[str, Any]:
    out = out or project.root / "report.html"
    if out.is_dir() or out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: the report is a web page. Name a file that ends in .html.")
    check_output(out, project)
    with open_scope(project, scope) as connection:
        manifest = Lake(project).manifest()
        framework = project_framework(Lake(project), manifest)
        connection.execute(sql.read("report/link"))
        context = _context(connection) | _second_opinions(connection, manifest)
        context |= _coverage(connection, framework, all_grades or bool(scope.grades))
    context |= {"framework": framework.name, "scope": scope.described(), "since": scope.since}
    context["least_checked"] = LEAST_ROWS_TO_TELL
    runs = recent_runs(Lake(project), MAX_RUNS)
    page = _PAGES.get_template("report.html").render(context, name=project.root.name, runs=runs, few=FEW)
    with atomic(out) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return {"out": str(out), "bytes": out.stat().st_size, "run_id": context["info"]["run_id"]}


def _context(connection: Connection) -> dict[str, Any]:
    """The data that the templates show."""
    [info] = fetch(connection, "from warehouse_info left join (select run_id, finished_at from runs) using (run_id)")
    return {
        "info": info,
        "needs_review": fetch(connection, sql.read("report/overview"))[0]["needs_review"],
        "wording": dict(connection.execute("select code, description from standards").fetchall()),
        "units": fetch(
            connection, f"select *, count(*) over () as all_units from (from unit_summary) limit {MAX_UNITS}"
        ),
        "causes": {row["cause"]: row for row in fetch(connection, sql.read("report/night"))},
        "changes": fetch(
            connection, sql.read("report/changes").format(sql.read("examples/last_night")), most=MAX_LISTED
        ),
        "by_grade": fetch(connection, "from grade_quality"),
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


def _coverage(connection: Connection, framework: Framework, all_grades: bool) -> dict[str, Any]:
    """By default, of the grades that the catalog has."""
    every = fetch(connection, sql.read("report/coverage"), count=SAMPLES, characters=SAMPLE_CHARACTERS, few=FEW)
    own = [row["grade"] for row in fetch(connection, sql.read("report/grades"), least_share=LEAST_GRADE_SHARE)]
    shown = {None, *with_courses(list(filter(None, own)), framework)}
    standards = [standard for standard in every if standard["grade"] in shown]
    standards = every if all_grades or not standards else standards
    grades: dict[str, dict[str, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for standard in standards:
        grades[standard["grade"]][standard["domain"]].append(standard)
    return {
        "standards": standards,
        "grades": grades,
        "hidden_standards": len(every) - len(standards),
        "built_in_wording": any(standard["origin"] == "builtin" for standard in standards),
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
