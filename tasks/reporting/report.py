"""`report`: the warehouse as one HTML page. Its lists are capped, so its size does not follow the catalog's."""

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
from mathtag.warehouse.published import open_current
from mathtag.warehouse.runs import recent_runs

SAMPLES, SAMPLE_CHARACTERS = 3, 200
# A standard with fewer confident items is drawn lighter.
FEW = 5
MOST_LISTED, MOST_RUNS = 12, 10

_NIGHT = """from runs where outcome = 'published' and command in ('run', 'train', 'promote', 'rollback')
    order by finished_at desc limit 1"""


def write_report(project: Project, out: Path | None) -> dict[str, Any]:
    out = out or project.root / "report.html"
    if out.is_dir() or out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: the report is a web page. Name a file that ends in .html.")
    check_output(out, project)
    with open_current(project) as connection:
        facts = _overview(connection) | _coverage(connection) | _changes(connection) | _accuracy(connection)
        facts["experiment"] = next((summary_of(connection, name) for name in experiment_ids(connection)), None)
    page = _pages().get_template("report.html")
    with atomic(out) as temporary:
        runs = recent_runs(Lake(project), MOST_RUNS)
        temporary.write_text(page.render(facts, name=project.root.name, runs=runs, few=FEW), encoding="utf-8")
    return {"out": str(out), "bytes": out.stat().st_size, "run_id": facts["info"]["run_id"]}


def _pages() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    pages.filters |= {
        "number": lambda count: "" if count is None else f"{count:,}",
        "percent": lambda share: "" if share is None else f"{share:.0%}",
        "moment": lambda moment: f"{moment:%Y-%m-%d %H:%M}" if moment else "",
        "cut": _cut,
        "took": lambda span: str(timedelta(seconds=round(span.total_seconds()))),
    }
    return pages


def _cut(text: str, most: int = SAMPLE_CHARACTERS) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def _example(connection: Connection, name: str) -> list[dict[str, Any]]:
    return fetch(connection, f"from ({sql.read(f'examples/{name}')}) limit {MOST_LISTED}")


def _overview(connection: Connection) -> dict[str, Any]:
    [info] = fetch(connection, "from warehouse_info left join (select run_id, finished_at from runs) using (run_id)")
    [(doubtful,)] = connection.execute("select coalesce(sum(needs_review), 0) from label_counts").fetchall()
    return {
        "info": info,
        "needs_review": doubtful,
        "sources": fetch(connection, "from sources order by source"),
        "reviews": dict(connection.execute("select status, count(*) from reviews group by status").fetchall()),
        "rejects": _example(connection, "rejects_by_reason"),
        "built_in_wording": bool(fetch(connection, "from standards where origin = 'builtin' limit 1")),
    }


def _coverage(connection: Connection) -> dict[str, Any]:
    drawn = fetch(connection, sql.read("report/samples"), count=SAMPLES, characters=SAMPLE_CHARACTERS)
    samples, standards = {row["code"]: row["samples"] for row in drawn}, fetch(connection, sql.read("report/coverage"))
    grades: dict[str, dict[str, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for standard in standards:
        state = "confident" if standard["confident"] else "doubtful" if standard["doubtful"] else "empty"
        state += " few" if 0 < standard["confident"] < FEW else ""
        standard |= {"state": state, "samples": samples.get(standard["code"], [])}
        grades[standard["grade"]][standard["domain"]].append(standard)
    return {"standards": standards, "grades": grades, "wording": {one["code"]: one["description"] for one in standards}}


def _changes(connection: Connection) -> dict[str, Any]:
    night = next(iter(fetch(connection, _NIGHT)), None)
    by_cause = "select cause, count(*) as count from label_changes where run_id = $run group by cause order by 2 desc"
    causes = fetch(connection, by_cause, run=night and night["run_id"])
    return {"night": night, "causes": causes, "changes": _example(connection, "last_night")}


def _accuracy(connection: Connection) -> dict[str, Any]:
    return {
        "trust": fetch(connection, sql.read("examples/trust")),
        "calibration": fetch(connection, sql.read("report/calibration")),
        "confused": _example(connection, "confused_pairs"),
    }
