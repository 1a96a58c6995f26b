"""The commands that look after a project: its warehouse file, models and sources."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import mathtag
from mathtag.commands.flags import Commands, Common, Narrowing, Profile
from mathtag.tasks.evaluation.trial import model_differences
from mathtag.tasks.reporting.listings import model_listing, source_listing
from mathtag.tasks.reporting.summary import project_summary
from mathtag.tasks.training.handover import export_model
from mathtag.tasks.training.promotion import with_chosen_model
from mathtag.tasks.upkeep import edits
from mathtag.views import operations as views
from mathtag.views import runs as run_views
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.runs import open_run

app = Commands()
models = Commands()
sources = Commands()
app.add_typer(models, name="models")
app.add_typer(sources, name="sources")


@app.command()
def status(common: Common) -> None:
    common.show(project_summary(common.project()), run_views.status)


@app.command()
def rebuild(
    common: Common,
    skip_damaged: Annotated[
        bool, Option("--skip-damaged", help="Go on without damaged files of history, splits or studies.")
    ] = False,
) -> None:
    edits.rebuild(common.project(), skip_damaged)
    common.show(project_summary(common.project()), run_views.status)


@models.command("list")
def list_models(common: Common) -> None:
    """Show the models, and how each training ended."""
    common.show(model_listing(common.project()), views.models)


@models.command()
def promote(common: Common, model_id: Annotated[str, Argument(metavar="MODEL", help="Its id.")]) -> None:
    """Make a model the current one, and publish its labels."""
    _switch(common, "promote", model_id)


@models.command()
def rollback(
    common: Common, model_id: Annotated[str | None, Argument(metavar="MODEL", help="Default: the one before.")] = None
) -> None:
    """Go back to an earlier model, and hold it there."""
    _switch(common, "rollback", model_id)


def _switch(common: Common, command: Literal["promote", "rollback"], model_id: str | None) -> None:
    lake = Lake(common.project())
    with open_run(lake, command) as (_, manifest):
        with_chosen_model(lake, manifest, command, model_id)  # refuses a wrong id before the wait for a Prefect server
        mathtag.flows.server.reach_prefect(lake.root)
    common.show(mathtag.flows.pipeline.switch_model(lake.project.root, command, model_id), run_views.status)


@models.command()
def diff(
    common: Common,
    narrowing: Narrowing,
    model_id: Annotated[str | None, Argument(metavar="MODEL", help="Default: the latest other one.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write every label that would move.")] = None,
) -> None:
    """Show which labels would move under another model. Nothing is published."""
    common.show(model_differences(common.project(), model_id, narrowing.scope(), out), views.differences)


@models.command("export")
def export(
    common: Common,
    out: Annotated[Path, Option(metavar="FOLDER", help="A new folder for the model.")],
    model_id: Annotated[str | None, Argument(metavar="MODEL", help="Default: the current one.")] = None,
    profile: Profile = None,
) -> None:
    """Copy a model into a folder that labels anywhere, with `label --model`."""
    common.show(export_model(common.project(), out, model_id, profile), views.exported_model)


@models.command()
def release(common: Common) -> None:
    """Lift a rollback's hold, so that runs may train again."""
    edits.release_hold(common.project())
    common.show(model_listing(common.project()), views.models)


@sources.command("list")
def list_sources(common: Common) -> None:
    """Show the sources, the archives and their backfills."""
    common.show(source_listing(common.project()), views.sources)


@sources.command()
def drop(
    common: Common,
    name: Annotated[str, Argument(metavar="NAME", help="An archive, or a source that has left mathtag.toml.")],
) -> None:
    """Remove a source's rows from the tables."""
    common.show(edits.drop_source(common.project(), name), views.dropped)


@sources.command()
def rename(
    common: Common,
    old: Annotated[str, Argument(metavar="OLD", help="Its name in the tables.")],
    new: Annotated[str, Argument(metavar="NEW", help="Unless it is an archive, its new name in mathtag.toml.")],
) -> None:
    """Rename a source, with its splits and history."""
    common.show(edits.rename_source(common.project(), old, new), views.renamed)
