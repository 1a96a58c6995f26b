"""The commands that look after a project: archives, models, sources and the warehouse file."""

from typing import Annotated

import typer

from mathtag.commands import options
from mathtag.commands.options import ProjectDir
from mathtag.shell import Debug, Json, prefect_ahead, show

models = typer.Typer(help="List, promote and roll back models.", no_args_is_help=True, rich_markup_mode=None)
sources = typer.Typer(help="List, drop and rename sources and archives.", no_args_is_help=True, rich_markup_mode=None)


def backfill(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH...", help="Files, folders, patterns or URLs.")
    ] = None,
    name: Annotated[
        str | None, typer.Option("--source", metavar="NAME", help="The archive's name in the tables.")
    ] = None,
    kind: options.KindOfAll = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Take only the first N rows.")] = None,
    profile: options.Profile = None,
    dry_run: options.DryRun = False,
    dask: options.Dask = None,
    relabel: Annotated[bool, typer.Option("--relabel", help="Label the archive again with the current model.")] = False,
    undo: Annotated[str | None, typer.Option(metavar="ID|last", help="Take a backfill's rows out again.")] = None,
    source_type: options.TypeOfSource = "file",
    id_column: options.IdColumn = None,
    text_column: options.TextColumns = None,
    standards_column: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A column of labels.")] = None,
    kind_column: options.KindColumn = None,
    grade_column: options.GradeColumn = None,
    grade: options.Grade = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    skills: Annotated[str | None, typer.Option(metavar="PATH", help="ASSISTments' file of skills.")] = None,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Label an archive into the warehouse. The same command resumes it."""
    if undo is None and not dry_run:
        prefect_ahead()
    from mathtag.core.errors import InputError
    from mathtag.core.project import Project
    from mathtag.core.read_settings import source_from_flags
    from mathtag.flows.launch import launch_backfill, launch_relabeling
    from mathtag.tasks.backfill import merging
    from mathtag.tasks.ingest.inputs import named_inputs
    from mathtag.tasks.reporting.alerts import alerting
    from mathtag.tasks.reporting.dry_run import plan_backfill, plan_relabeling
    from mathtag.views import operations as views

    if bool(paths) + relabel + (undo is not None) != 1:
        raise InputError("Give one of: the paths to backfill, --relabel, or --undo.")
    if (limit and not paths) or (undo is not None and (dry_run or dask or profile)):
        raise InputError(
            "--limit goes only with paths, and --undo takes no --dry-run, --dask or --profile. Leave it out."
        )
    found = Project.open(project)
    if undo is not None:
        return show(merging.undo(found, undo, name), as_json, views.undone)
    if name is None:
        raise InputError("--source is missing. Name the archive, as it is to stand in the tables.")
    columns = {"id": id_column, "kind": kind_column, "grade": grade_column}
    lists = {"text": list(filter(None, text_column or [])), "standards": list(filter(None, standards_column or []))}
    reading = {
        "type": source_type,
        "kind": kind,
        "grade": grade,
        "sheet": sheet,
        "encoding": encoding,
        "skills": skills,
    }
    source = source_from_flags(columns | lists, **reading)
    if dry_run:
        plan = (
            plan_backfill(found, name, named_inputs(paths, source), limit, profile)
            if paths
            else plan_relabeling(found, name, profile)
        )
        return show(plan, as_json, views.backfill_plan)
    with alerting(found.root, "backfill"):
        done = (
            launch_backfill(found, name, paths, source, limit, dask, profile)
            if paths
            else launch_relabeling(found, name, dask, profile)
        )
    show(done, as_json, views.backfilled)


def rebuild(
    skip_damaged: Annotated[
        bool, typer.Option("--skip-damaged", help="Go on without damaged files of history, splits or studies.")
    ] = False,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Make a deleted or damaged warehouse or manifest again."""
    from mathtag.core.project import Project
    from mathtag.tasks.reporting.summary import project_summary
    from mathtag.tasks.upkeep import edits
    from mathtag.views import runs as views

    edits.rebuild(found := Project.open(project), skip_damaged)
    show(project_summary(found), as_json, views.status)


@models.command("list")
def list_models(project: ProjectDir = None, as_json: Json = False, debug: Debug = False) -> None:
    """Show the models, and how each training ended."""
    from mathtag.core.project import Project
    from mathtag.tasks.reporting.listings import model_listing
    from mathtag.views import operations as operation_views

    show(model_listing(Project.open(project)), as_json, operation_views.models)


@models.command()
def promote(
    model_id: Annotated[str, typer.Argument(metavar="MODEL", help="Its id.")],
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Make a model the current one, and publish its labels."""
    prefect_ahead()
    from mathtag.core.project import Project
    from mathtag.flows.launch import launch_switch
    from mathtag.views import runs as views

    show(launch_switch(Project.open(project), "promote", model_id), as_json, views.status)


@models.command()
def rollback(
    model_id: Annotated[str | None, typer.Argument(metavar="[MODEL]", help="Default: the one before.")] = None,
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Go back to an earlier model, and hold it there."""
    prefect_ahead()
    from mathtag.core.project import Project
    from mathtag.flows.launch import launch_switch
    from mathtag.views import runs as views

    show(launch_switch(Project.open(project), "rollback", model_id), as_json, views.status)


@models.command()
def release(project: ProjectDir = None, as_json: Json = False, debug: Debug = False) -> None:
    """Lift a rollback's hold, so that runs may train again."""
    from mathtag.core.project import Project
    from mathtag.tasks.reporting.listings import model_listing
    from mathtag.tasks.upkeep.edits import release_hold
    from mathtag.views import operations as operation_views

    release_hold(found := Project.open(project))
    show(model_listing(found), as_json, operation_views.models)


@sources.command("list")
def list_sources(project: ProjectDir = None, as_json: Json = False, debug: Debug = False) -> None:
    """Show the sources, the archives and their backfills."""
    from mathtag.core.project import Project
    from mathtag.tasks.reporting.listings import source_listing
    from mathtag.views import operations as operation_views

    show(source_listing(Project.open(project)), as_json, operation_views.sources)


@sources.command()
def drop(
    name: Annotated[str, typer.Argument(metavar="NAME", help="An archive, or a source that has left mathtag.toml.")],
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Remove a source's rows from the tables."""
    from mathtag.core.project import Project
    from mathtag.tasks.upkeep.edits import drop_source
    from mathtag.views import operations as operation_views

    show(drop_source(Project.open(project), name), as_json, operation_views.dropped)


@sources.command()
def rename(
    old: Annotated[str, typer.Argument(metavar="OLD", help="Its name in the tables.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Unless it is an archive, its new name in mathtag.toml.")],
    project: ProjectDir = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Rename a source, with its splits and history."""
    from mathtag.core.project import Project
    from mathtag.tasks.upkeep.edits import rename_source
    from mathtag.views import operations as operation_views

    show(rename_source(Project.open(project), old, new), as_json, operation_views.renamed)
