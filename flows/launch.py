"""Starting a flow from the command line. The usual mistakes show at once, and not after Prefect has started."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Secret

from mathtag.core.project import Project
from mathtag.core.records import Profile
from mathtag.core.settings import Source
from mathtag.tasks.backfill.planning import check_name, find_archive
from mathtag.tasks.experiment.request import Request
from mathtag.tasks.ingest.inputs import named_inputs
from mathtag.tasks.ingest.refresh import check_has_sources, check_sources
from mathtag.tasks.ingest.youtube.expiry import expiring_after
from mathtag.tasks.training.promotion import switched
from mathtag.warehouse.backfill_jobs import holding_archive
from mathtag.warehouse.cards import readable_card
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.publish import check_before_replacing
from mathtag.warehouse.runs import open_run, recorded


def _start_prefect(lake: Lake) -> None:
    check_before_replacing(lake)
    if model_id := lake.manifest().model_id:
        readable_card(lake.project.models / model_id)  # refuses a newer format

    from mathtag.flows.server import reach_prefect

    reach_prefect(lake.path("prefect-server.log"))


def launch(
    project: Project,
    command: Literal["run", "train", "ingest"],
    accept: Sequence[str] = (),
    promote: bool = False,
    dask: str | None = None,
) -> dict[str, Any]:
    lake = Lake(project)
    with expiring_after(project, only_on_failure=True), open_run(lake, command) as (_, manifest):
        if command != "train":
            check_has_sources(project, manifest)
        check_sources(project, manifest, accept)
        _start_prefect(lake)
    from mathtag.flows import pipeline

    if command == "ingest":
        return pipeline.ingest_only(project.root, accept)
    return pipeline.nightly(project.root, command == "train", promote, accept, dask)


def launch_switch(project: Project, command: Literal["promote", "rollback"], model_id: str | None) -> dict[str, Any]:
    lake = Lake(project)
    with open_run(lake, command) as (_, manifest):
        switched(lake, manifest, command, model_id)
        _start_prefect(lake)
    from mathtag.flows import pipeline

    return pipeline.switch_model(project.root, command, model_id)


def launch_backfill(
    project: Project,
    name: str,
    paths: list[str],
    source: Source,
    limit: int | None,
    dask: str | None,
    profile: Profile | None,
) -> dict[str, Any]:
    lake = Lake(project)
    with recorded(lake, "backfill"), holding_archive(lake, name):
        check_name(lake, lake.manifest(), name)
        (inputs := named_inputs(paths, source)).check()
        _start_prefect(lake)
    from mathtag.flows import archives

    return archives.backfill(project.root, name, Secret(inputs), limit, dask, profile)


def launch_relabeling(project: Project, name: str, dask: str | None, profile: Profile | None) -> dict[str, Any]:
    lake = Lake(project)
    with recorded(lake, "relabel"), holding_archive(lake, name):
        find_archive(lake.manifest(), name)
        _start_prefect(lake)
    from mathtag.flows import archives

    return archives.relabel(project.root, name, dask, profile)


def launch_experiment(project: Project, request: Request, dask: str | None) -> dict[str, Any]:
    lake = Lake(project)
    if not lake.manifest().taxonomy:
        launch(project, "ingest")
    _start_prefect(lake)
    from mathtag.flows import experiments

    return experiments.experiment(project.root, request, dask)
