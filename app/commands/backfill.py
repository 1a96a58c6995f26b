"""The command that labels an archive."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from typer import Argument, Option

import mathtag
from mathtag.commands.flags import Commands, Common, Dask, DryRun, Profile, Reading
from mathtag.core.errors import InputError
from mathtag.core.urls import is_url
from mathtag.tasks.backfill import merging
from mathtag.tasks.checks import archive_run
from mathtag.tasks.frameworks.reading import framework_of
from mathtag.tasks.ingest.inputs import named_inputs
from mathtag.tasks.reporting.alerts import alerting
from mathtag.views import operations as views
from mathtag.warehouse.lake import Lake

app = Commands()


@dataclass
class ArchiveReading(Reading):
    standards_column: Annotated[list[str] | None, Option(metavar="NAME", help="A column of labels.")] = None
    skills: Annotated[str | None, Option(metavar="PATH", help="ASSISTments' file of skills.")] = None
    type: Annotated[Literal["file", "assistments", "youtube", "database"], Option(help="The source's type.")] = "file"  # type: ignore[assignment]
    query: Annotated[str | None, Option(metavar="SQL", help="Read a database, whose URL stands for the paths.")] = None
    url_env: Annotated[str | None, Option(metavar="NAME", help="The variable that holds that URL.")] = None


@app.command()
def backfill(
    common: Common,
    reading: ArchiveReading,
    paths: Annotated[list[str] | None, Argument(metavar="PATH...", help="Files, folders, patterns or URLs.")] = None,
    source: Annotated[str | None, Option(metavar="NAME", help="The archive's name in the tables.")] = None,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Take only the first N rows.")] = None,
    profile: Profile = None,
    dry_run: DryRun = False,
    dask: Dask = None,
    relabel: Annotated[bool, Option("--relabel", help="Label the archive again with the current model.")] = False,
    second_opinion: Annotated[
        bool | None, Option(help="Whether the project's LLM may see this archive; default: as before, or yes.")
    ] = None,
    undo: Annotated[str | None, Option(metavar="ID|last", help="Take a backfill's rows out again.")] = None,
) -> None:
    has_input = bool(paths or reading.url_env)
    if has_input + relabel + (undo is not None) != 1:
        raise InputError("Give one of: the paths to backfill, --relabel, or --undo.")
    if (limit and not has_input) or (undo is not None and (dry_run or dask or profile)):
        raise InputError(
            "--limit goes only with paths, and --undo takes no --dry-run, --dask or --profile. Leave it out."
        )
    project = common.project()
    if undo is not None:
        common.show(merging.undo(project, undo, source), views.undone)
        return
    if source is None:
        raise InputError("--source is missing. Name the archive, as it is to stand in the tables.")
    flags: dict[str, Any] = vars(reading) | {"source": source, "limit": limit, "profile": profile, "relabel": relabel}
    flags["second_opinion"] = second_opinion
    if dry_run:  # the flow's plain function needs no server
        common.show(mathtag.flows.backfill.fn(project.root, paths or (), dry_run=True, **flags), views.backfill_plan)
        return
    with alerting(project.root, "backfill"):
        # The flow's checks come before the wait for a Prefect server.
        with archive_run(Lake(project), source, relabel):
            if paths and not (reading.query or any(map(is_url, paths))):  # checking a URL would download it twice
                named_inputs(paths, reading.source(), framework_of(project)).check()
            mathtag.flows.server.reach_prefect(project.lake)
        summary: Any = mathtag.flows.backfill(project.root, paths or (), dask=dask, **flags)
    common.show(summary, views.backfilled)
