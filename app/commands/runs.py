"""The commands that make a project and run its pipeline."""

import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import mathtag
from mathtag.commands.flags import Commands, Common, Dask, DryRun, is_undelivered
from mathtag.core.errors import SOURCE_FAILED, InputError
from mathtag.core.project import Project
from mathtag.tasks.checks import checked_run
from mathtag.tasks.ingest.youtube.expiry import expiring_after
from mathtag.tasks.reporting.alerts import alerting
from mathtag.tasks.reporting.dry_run import plan_run
from mathtag.views import operations as operation_views
from mathtag.views import runs as views
from mathtag.warehouse.lake import Lake

app = Commands()

NewDir = Annotated[Path | None, Argument(metavar="DIR", help="The folder for the new project.")]
Accept = Annotated[
    list[str] | None,
    Option(metavar="SOURCE", help="Take this source's change, though a guard or an audit objects; may repeat."),
]


@app.command()
def demo(common: Common, folder: NewDir = None) -> None:
    folder = folder or common.project_dir or Path("demo")
    root = prepare(Project.create_demo(folder), "run")
    summary = mathtag.flows.nightly(root)
    _show_run(common, summary, lambda summary: views.demo(summary, shlex.quote(str(folder))))


@app.command()
def init(common: Common, folder: NewDir = None) -> None:
    folder = folder or common.project_dir or Path()
    common.show({"project": str(Project.create(folder).root)}, lambda _: views.init(folder))


@app.command()
def run(common: Common, dry_run: DryRun = False, accept: Accept = None, dask: Dask = None) -> None:
    if dry_run:
        common.show(plan_run(common.project(), accept or ()), operation_views.run_plan)
        return
    with alerting(common.project_dir, "run"):
        root = prepare(common.project(), "run", accept or ())
        summary = mathtag.flows.nightly(root, accept=accept or (), dask=dask)
    _show_run(common, summary, views.status)


@app.command()
def ingest(common: Common, accept: Accept = None) -> None:
    root = prepare(common.project(), "ingest", accept or ())
    _show_run(common, mathtag.flows.pipeline.ingest_only(root, accept or ()), views.ingest)


@app.command()
def train(
    common: Common,
    promote: Annotated[bool, Option("--promote", help="Use the new model without comparing it.")] = False,
    keep_current: Annotated[
        bool, Option("--keep-current", help="Do not use the new model yet, so that `models diff` can come first.")
    ] = False,
    accept: Accept = None,
) -> None:
    if promote and keep_current:
        raise InputError("--promote uses the new model, and --keep-current does not. Leave one out.")
    root = prepare(common.project(), "train", accept or ())
    summary = mathtag.flows.nightly(root, accept=accept or (), retrain=True, promote=promote, keep_current=keep_current)
    _show_run(common, summary, views.status)


def prepare(project: Project, command: str, accept: Sequence[str] = ()) -> Path:
    """Make the flow's checks before the wait for a Prefect server, and return the project's folder."""
    with (
        expiring_after(project, only_on_failure=True),
        checked_run(Lake(project), command, accept),
    ):
        mathtag.flows.server.reach_prefect(project.lake)
    return project.root


def _show_run(common: Common, summary: dict[str, Any], view: Callable[[dict[str, Any]], None]) -> None:
    common.show(summary, view)
    if is_undelivered(summary) or any(source["status"] == "failed" for source in summary["sources"]):
        raise typer.Exit(SOURCE_FAILED)
