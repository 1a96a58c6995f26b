"""The state of a project as plain data, which the command line prints or gives as JSON."""

from typing import Any

from mathtag import sql
from mathtag.core.project import Project
from mathtag.tasks.reporting.alerts import alerts_of
from mathtag.tasks.reporting.listings import backfill_listing, training_facts
from mathtag.tasks.training.policy import labeled_rows
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.published import open_warehouse
from mathtag.warehouse.runs import last_run
from mathtag.warehouse.tables import preview

MOST_LISTED = 10
FAMILIES_SAMPLED = 20_000
_INFO = ("run_id", "model_id", "review_below", "target_precision", "alpha", "threshold")


def _content(connection: Connection) -> dict[str, Any]:
    def commonest(what: str, table: str) -> list[dict[str, Any]]:
        query = f"select {what}, count(*) as rows, min(location) as example from {table} group by all"
        return fetch(connection, f"{query} order by rows desc, example limit {MOST_LISTED}")

    def counts(table: str) -> dict[str, int]:
        return dict(connection.execute(f"select origin, count(*) from {table} group by 1 order by 2 desc").fetchall())

    return {
        "standards": counts("standards"),
        "prerequisites": counts("prerequisites"),
        "sources": fetch(connection, "from sources"),
        "rejects": commonest("split_part(reason, ': first seen', 1) as reason", "rejects"),
        "unusable_labels": commonest("label, reason", "unusable_labels"),
        "unusable_label_count": fetch(connection, "select count(*) as n from unusable_labels")[0]["n"],
        "corpora": fetch(connection, "from corpora"),
    }


def ingest_summary(project: Project, draft: Manifest) -> dict[str, Any]:
    with preview(Lake(project), draft, as_learned=False) as connection:
        phrases = fetch(connection, sql.read("lake/leftover_phrases"), sample=FAMILIES_SAMPLED, most=MOST_LISTED)
        [families] = fetch(connection, "select count(distinct family) as families from lake_items")
        facts = {"project": str(project.root), "published": draft.model_id is None, "leftover_phrases": phrases}
        return facts | families | _content(connection)


def project_summary(project: Project) -> dict[str, Any]:
    """What the warehouse holds, and how the last run ended."""
    lake = Lake(project)
    manifest = lake.manifest()
    summary = {
        "project": str(project.root),
        "warehouse": None,
        "model": None,
        "last_run": last_run(lake),
        "held": manifest.held,
        "training": next((training_facts(one) for one in manifest.trainings if one.run_id == manifest.run_id), None),
        "backfills": backfill_listing(lake, manifest),
        "alerts": alerts_of(manifest, project.settings.guards),
    }
    if not project.warehouse.exists():
        return summary
    with open_warehouse(project) as connection:
        [stored] = fetch(connection, "from warehouse_info")
        info: dict[str, Any] = {name: stored[name] for name in _INFO}
        [labels] = fetch(connection, "select coalesce(sum(needs_review), 0) as needs_review from label_counts")
        in_use = "from calibration where kind in (select kind from label_counts) order by kind"
        tested = "from evaluations where split = 'test' and model_id = $model_id"
        card = read_card(project.models / info["model_id"]) if info["model_id"] else None
        return {
            **summary,
            **info,
            **labels,
            **_content(connection),
            "warehouse": str(project.warehouse),
            "unlearned_labels": _unlearned_labels(connection, lake, manifest, card),
            "model": card,
            "calibration": fetch(connection, in_use),
            "evaluations": fetch(connection, tested, model_id=info["model_id"]),
            "student_id": manifest.distilled_id,
            "student_evaluations": fetch(connection, tested, model_id=manifest.distilled_id),
        }


def _unlearned_labels(connection: Connection, lake: Lake, manifest: Manifest, card: dict[str, Any] | None) -> int:
    """How many more labeled training items there are than when the model was trained."""
    if not card:
        return 0
    if manifest.source_decisions:
        now = labeled_rows(lake, manifest)
    else:  # the warehouse answers sooner
        now = fetch(connection, sql.read("lake/labeled_rows"))[0]["labeled_rows"]
    return max(0, now - card.get("labeled_rows", 0))
