"""Starting a flow from the command line."""

from typing import Any, Literal

from mathtag.core.errors import InputError
from mathtag.core.project import Project
from mathtag.core.settings import FILE_NAME
from mathtag.tasks.sources.raw import check_source
from mathtag.tasks.sources.youtube.expiry import expiring_after
from mathtag.warehouse.cards import read_card
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.published import check_untouched
from mathtag.warehouse.runs import open_run


def launch(project: Project, command: Literal["run", "train", "ingest"]) -> dict[str, Any]:
    """Look for the usual mistakes first, so that they show at once and not after Prefect has started."""
    lake = Lake(project)
    with expiring_after(project, only_on_failure=True), open_run(lake, command) as (_, manifest):
        if not project.settings.sources and command != "train":
            raise InputError(
                f"{project.root / FILE_NAME} names no source.\n"
                "Add a [[sources]] block with a name, a type, a path and a kind."
            )
        for source in project.settings.sources:
            check_source(project, source)
        check_untouched(project)
        if manifest.model_id and (model := project.models / manifest.model_id).exists():
            read_card(model)  # refuses a newer format

        from mathtag.flows import pipeline, server

        server.reach_prefect(lake.path("prefect-server.log"))
    if command == "ingest":
        return pipeline.ingest_only(project.root)
    return pipeline.nightly(project.root, retrain=command == "train")
