"""The flows that hold the project's lock from start to end. Each is one run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from prefect import flow

from mathtag.core.project import Project
from mathtag.flows import stages, steps
from mathtag.flows.artifacts import post_summary
from mathtag.flows.workers import Workers, workers_for
from mathtag.tasks.ingest.refresh import check_sources
from mathtag.tasks.ingest.youtube.expiry import expiring_after
from mathtag.tasks.reporting import alerts
from mathtag.tasks.reporting.summary import ingest_summary, project_summary
from mathtag.tasks.training import promotion
from mathtag.tasks.training.policy import reason_to_train
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import is_expiring
from mathtag.warehouse.runs import open_run


@flow(name="mathtag-run", persist_result=False)
def nightly(
    project_dir: Path, retrain: bool = False, promote: bool = False, accept: Sequence[str] = (), dask: str | None = None
) -> dict[str, Any]:
    """Bring the warehouse up to date with the sources."""
    command = "train" if retrain else "run"
    with alerts.alerting(project_dir, command):
        lake = Lake(Project.open(project_dir))
        with expiring_after(lake.project), open_run(lake, command) as (run, draft), workers_for(lake, dask) as workers:
            check_sources(lake.project, draft, accept)
            draft = stages.ingest(run, draft, workers, accept)
            if reason := "as asked" if retrain else reason_to_train(lake, draft):
                draft = stages.train(lake, draft, reason, asked=retrain, insist=promote)
            elif draft.corpora != lake.manifest().corpora or is_expiring(draft.corpora or ""):
                # They were damaged, or must not keep titles that YouTube no longer has.
                draft = steps.build_corpora(lake, draft)
            stages.publish(run, stages.label(run, draft, workers) if draft.model_id else draft, accept)
            return _reported(lake.project)


@flow(name="mathtag-ingest-only", persist_result=False)
def ingest_only(project_dir: Path, accept: Sequence[str] = ()) -> dict[str, Any]:
    """Ingest and build the corpora. Once there is a model, items are published only together with their labels."""
    lake = Lake(Project.open(project_dir))
    with expiring_after(lake.project), open_run(lake, "ingest") as (run, draft):
        draft = steps.build_corpora(lake, stages.ingest(run, draft, Workers(), accept))
        if draft.model_id:
            run.enter(outcome="staged")
        else:
            steps.publish(draft, run)
        return ingest_summary(lake.project, draft)


@flow(name="mathtag-switch-model", persist_result=False)
def switch_model(project_dir: Path, command: Literal["promote", "rollback"], model_id: str | None) -> dict[str, Any]:
    """Publish the same items with another model's labels. No source is read."""
    lake = Lake(Project.open(project_dir))
    with open_run(lake, command) as (run, draft):
        draft = promotion.switched(lake, steps.repair(lake, draft, Workers().clean), command, model_id)
        stages.publish(run, stages.label(run, draft, Workers()))
        return _reported(lake.project)


def _reported(project: Project) -> dict[str, Any]:
    summary = project_summary(project)
    post_summary(summary)
    alerts.send(project.root, summary["alerts"], run_id=summary["run_id"])
    return summary
