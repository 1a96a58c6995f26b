"""The flows that commands start. Each is one run, under the project's lock."""

from pathlib import Path
from typing import Any

from prefect import flow

from mathtag.core import progress
from mathtag.core.project import Project
from mathtag.flows import stages, steps
from mathtag.tasks.reporting.summary import ingest_summary, project_summary
from mathtag.tasks.sources.youtube.expiry import expiring_after
from mathtag.tasks.training.models import reason_to_train
from mathtag.warehouse import runs
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import is_expiring


@flow(name="mathtag-run", persist_result=False)
def nightly(project_dir: Path, retrain: bool = False) -> dict[str, Any]:
    """Bring the warehouse up to date with the sources."""
    project = Project.open(project_dir)
    with expiring_after(project), runs.open_run(Lake(project), "train" if retrain else "run") as (run, draft):
        draft = stages.ingest(project, draft)
        if reason := "as asked" if retrain else reason_to_train(project, draft):
            progress.note(f"Training with the {project.settings.train.preset} preset ({reason}).")
            draft = stages.train(project, draft)
        elif is_expiring(draft.corpora or ""):  # they must not keep titles that the source no longer has
            draft = steps.build_corpora(project, draft)
        steps.publish(project, stages.label(project, draft), run)
        return project_summary(project)


@flow(name="mathtag-ingest-only", persist_result=False)
def ingest_only(project_dir: Path) -> dict[str, Any]:
    """Ingest and build the corpora. Once there is a model, items are published only together with their labels."""
    project = Project.open(project_dir)
    with expiring_after(project), runs.open_run(Lake(project), "ingest") as (run, draft):
        draft = steps.build_corpora(project, stages.ingest(project, draft))
        if draft.model_id:
            runs.enter(Lake(project), run.record("staged"))
        else:
            steps.publish(project, draft, run)
        return ingest_summary(project, draft)
