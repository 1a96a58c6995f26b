"""The state of a project as plain data, which the command line prints or gives as JSON."""

from typing import Any

from mathtag import sql
from mathtag.core.project import Project
from mathtag.tasks.reporting.alerts import alerts_of, alerts_on_delivery
from mathtag.tasks.reporting.listings import backfill_listing, training_listing
from mathtag.tasks.training.policy import labeled_rows
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.destinations.delivery import last_deliveries
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.published import open_warehouse
from mathtag.warehouse.runs import last_run
from mathtag.warehouse.tables import draft_tables

MAX_LISTED = 10
FAMILIES_SAMPLED = 20_000


def ingest_summary(project: Project, draft: Manifest) -> dict[str, Any]:
    with draft_tables(Lake(project), draft, with_reviews=False) as connection:
        phrases = fetch(connection, sql.read("lake/leftover_phrases"), sample=FAMILIES_SAMPLED, most=MAX_LISTED)
        [families] = fetch(connection, "select count(distinct family) as families from lake_items")
        summary = {"project": str(project.root), "published": draft.model_id is None, "leftover_phrases": phrases}
        return summary | families | _content(connection)


def project_summary(project: Project) -> dict[str, Any]:
    """What the warehouse holds, and how the last run ended."""
    lake = Lake(project)
    manifest, deliveries = lake.manifest(), last_deliveries(lake)
    summary: dict[str, Any] = {
        "project": str(project.root),
        "warehouse": None,
        "model": None,
        "last_run": last_run(lake),
        "held": manifest.held,
        "training": next((row for row in training_listing(manifest) if row["run_id"] == manifest.run_id), None),
        "backfills": backfill_listing(lake, manifest),
        "second_opinion": manifest.asking and manifest.asking.summary(),
        "alerts": alerts_of(manifest, project.settings.guards) + alerts_on_delivery(deliveries),
        "destinations": [delivery.model_dump() for delivery in deliveries],
    }
    if not project.warehouse.exists():
        return summary
    with open_warehouse(project) as connection:
        [overview] = fetch(connection, sql.read("report/overview"))
        card = read_card(project.models / overview["model_id"]) if overview["model_id"] else None
        calibration = "from calibration where kind in (select kind from label_counts) order by kind"
        evaluations = "from evaluations where split = 'test' and model_id = $model_id"
        return {
            **summary,
            **overview,
            **_content(connection),
            "warehouse": str(project.warehouse),
            "unlearned_labels": _unlearned_labels(connection, lake, manifest, card) if card else 0,
            "model": card,
            "own_framework": card and card.get("framework_fingerprint") and card["framework"],
            "changed_by_decisions": _changed_by_decisions(connection, manifest, card),
            "calibration": fetch(connection, calibration),
            "evaluations": fetch(connection, evaluations, model_id=manifest.cascade_id or overview["model_id"]),
            "student_id": manifest.distilled_id,
            "student_evaluations": fetch(connection, evaluations, model_id=manifest.distilled_id),
        }


def _content(connection: Connection) -> dict[str, Any]:
    origins = "select origin, count(*) from {} group by 1 order by 2 desc"
    commonest = """select {}, count(*) as rows, min(location) as example from {}
        group by all order by rows desc, example limit $count"""
    reason = "split_part(reason, ': first seen', 1) as reason"
    return {
        "standards": dict(connection.execute(origins.format("standards")).fetchall()),
        "prerequisites": dict(connection.execute(origins.format("prerequisites")).fetchall()),
        "sources": fetch(connection, "from sources"),
        "rejects": fetch(connection, commonest.format(reason, "rejects"), count=MAX_LISTED),
        "unusable_labels": fetch(connection, commonest.format("label, reason", "unusable_labels"), count=MAX_LISTED),
        "unusable_label_count": fetch(connection, "select count(*) as n from unusable_labels")[0]["n"],
        "corpora": fetch(connection, "from corpora"),
    }


def _changed_by_decisions(connection: Connection, manifest: Manifest, card: dict[str, Any] | None) -> int | None:
    """How many labels moved in the last run, if that corrected the model and did not train it."""
    was_trained = any(training.run_id == manifest.run_id for training in manifest.trainings)
    if not card or "corrections" not in card or card["run_id"] != manifest.run_id or was_trained:
        return None
    query = "select count(*) as moved from label_changes where run_id = $run_id and cause = 'model'"
    return fetch(connection, query, run_id=manifest.run_id)[0]["moved"]


def _unlearned_labels(connection: Connection, lake: Lake, manifest: Manifest, card: dict[str, Any]) -> int:
    """How many more labeled training items there are than when the model was trained."""
    if manifest.source_decisions:
        count = labeled_rows(lake, manifest)
    else:  # without reviews the warehouse has the same count, and answers sooner
        count = fetch(connection, sql.read("lake/labeled_rows"))[0]["labeled_rows"]
    return max(0, count - card.get("labeled_rows", 0) - card.get("corrections", 0))
