"""Removing API data that is no longer current, or was not refreshed in time, from all of a project."""

from collections.abc import Iterator
from contextlib import contextmanager

from mathtag.core import progress
from mathtag.core.errors import MathtagError, first_line
from mathtag.core.files import remove
from mathtag.core.project import Project
from mathtag.tasks.corpora.splits import forget_expired
from mathtag.tasks.sources.youtube import store
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import EXPIRING, Manifest, SourceState, is_expiring
from mathtag.warehouse.publish import publish
from mathtag.warehouse.runs import Run

_MESSAGE = "Its YouTube data was not refreshed for 29 days, and has been removed. A run that succeeds fetches it again."


@contextmanager
def expiring_after(project: Project, only_on_failure: bool = False) -> Iterator[None]:
    """Around a run. One that fails, for whatever cause, must not keep the data past its time."""
    try:
        yield
    except Exception:
        remove_expired(project)
        raise
    if not only_on_failure:
        remove_expired(project)


def remove_expired(project: Project) -> None:
    lake = Lake(project)
    if not (store.store_path(project).exists() or any(lake.root.glob(f"*/{EXPIRING}*"))):
        return
    try:
        with lake.writing() as manifest:
            if any(map(_is_expired, manifest.sources)):
                _publish_without_expired(project, manifest)
            current = set(map(lake.path, lake.manifest().names()))
            for path in {*lake.root.glob(f"*/{EXPIRING}*"), *lake.root.glob("work/*")} - current:
                remove(path)
            with store.open_store(project) as kept:
                kept.expire()
    except (MathtagError, OSError) as error:
        progress.note(f"Warning: old YouTube data could not be removed: {first_line(error)}")


def _is_expired(source: SourceState) -> bool:
    return bool(source.raw and source.expires_at and source.expires_at <= store.now())


def _publish_without_expired(project: Project, manifest: Manifest) -> None:
    """The last good state, with those sources emptied. Their unexpired videos stay in the store."""
    emptied = {"rows_read": 0, "raw": [], "cleaned": [], "items": [], "rejects": [], "status": "failed"}
    sources = [
        source.model_copy(update=emptied | {"message": _MESSAGE}) if _is_expired(source) else source
        for source in manifest.sources
    ]
    run, corpora = Run("expire"), None if is_expiring(manifest.corpora or "") else manifest.corpora
    draft = manifest.model_copy(update={"run_id": run.run_id, "sources": sources, "corpora": corpora})
    publish(project, forget_expired(project, draft), run)
    progress.note("YouTube data that was not refreshed for 29 days has been removed from the warehouse.")
