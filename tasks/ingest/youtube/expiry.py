"""Removing API data that is no longer current, or was not refreshed in time, from all of a project."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from mathtag.core import progress
from mathtag.core.errors import BusyError, MathtagError, first_line
from mathtag.core.files import remove
from mathtag.core.project import Project
from mathtag.tasks.corpora.splits import forget_expired
from mathtag.tasks.ingest.youtube import store
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import EXPIRING, Manifest, SourceState, is_expiring
from mathtag.warehouse.publish import publish
from mathtag.warehouse.runs import recorded

_MESSAGE = "Its YouTube data was not refreshed for 29 days, and has been removed. A run that succeeds fetches it again."


@contextmanager
def expiring_after(project: Project, only_on_failure: bool = False) -> Iterator[None]:
    """Remove expired data after a run. A run that fails, for whatever cause, must not keep it past its time either."""
    started = store.now()
    try:
        yield
    except Exception as error:
        _remove_expired(project, started, first_line(error))
        raise
    if not only_on_failure:
        _remove_expired(project, started)


def _remove_expired(project: Project, moment: float, run_error: str | None = None) -> None:
    """Remove what had expired when the run began. A later moment could empty a source that it has just published."""
    lake = Lake(project)
    if not (store.store_path(project).exists() or any(lake.root.glob(f"*/{EXPIRING}*"))):
        return
    try:
        with lake.writing() as manifest:
            expired = [source for source in manifest.sources if source.raw and (source.expires_at or inf) <= moment]
            if expired:
                _publish_without(expired, lake, manifest)
            current = set(map(lake.path, lake.manifest().names()))
            for path in {*lake.root.glob(f"*/{EXPIRING}*"), *lake.root.glob("work/*")} - current:
                remove(path)
            with store.open_store(project):
                pass  # opening it removes what has expired
    except (MathtagError, OSError) as error:
        if run_error is None and not isinstance(error, BusyError):  # the run that holds the project removes it
            raise
        if first_line(error) != run_error:
            progress.note(f"Warning: old YouTube data could not be removed: {first_line(error)}")


def _publish_without(expired: list[SourceState], lake: Lake, manifest: Manifest) -> None:
    """Publish the last good state with those sources emptied. Their unexpired videos stay in the store."""
    emptied = {"rows_read": 0, "raw": [], "cleaned": [], "items": [], "rejects": [], "history": [], "status": "failed"}
    sources = [source.but(**emptied, message=_MESSAGE) if source in expired else source for source in manifest.sources]
    corpora = None if is_expiring(manifest.corpora or "") else manifest.corpora
    with recorded(lake, "expire") as run:
        publish(forget_expired(lake, run.draft_of(manifest).but(sources=sources, corpora=corpora)), run)
    progress.note("YouTube data that was not refreshed for 29 days has been removed from the warehouse.")
