"""Opening a run with the checks that take no time. A command makes them too, before it waits for a Prefect server."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from mathtag.core.errors import InputError
from mathtag.tasks.backfill import planning
from mathtag.tasks.frameworks.reading import framework_of
from mathtag.tasks.ingest.refresh import check_has_sources, check_sources
from mathtag.warehouse.backfill_jobs import holding_archive
from mathtag.warehouse.cards import readable_card
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.publish import check_before_replacing
from mathtag.warehouse.runs import Run, open_run, recorded


@contextmanager
def checked_run(lake: Lake, command: str, accept: Sequence[str]) -> Iterator[tuple[Run, Manifest]]:
    """Open a run that reads the sources."""
    with open_run(lake, command) as (run, draft):
        if command != "train":
            check_has_sources(lake.project, draft)
        framework_of(lake.project)
        check_sources(lake.project, draft, accept)
        check_project(lake)
        yield run, draft


@contextmanager
def archive_run(lake: Lake, name: str, relabel: bool) -> Iterator[Run]:
    """Open the one run that works on an archive."""
    with recorded(lake, "relabel" if relabel else "backfill") as run, holding_archive(lake, name):
        if relabel:
            planning.find_archive(lake.manifest(), name)
        else:
            planning.check_name(lake, lake.manifest(), name)
        manifest = lake.manifest()
        if manifest.taxonomy and manifest.edition != framework_of(lake.project).edition:
            raise InputError(
                "The framework has changed since the last run. Take it in first with `mathtag run` or `train`."
            )
        check_project(lake)
        yield run


def check_project(lake: Lake) -> None:
    """Refuse, before any work, a warehouse that someone has written to and a model of a newer format."""
    check_before_replacing(lake)
    model_id = lake.manifest().model_id
    if model_id:
        readable_card(lake.project.models / model_id)
