"""Bringing the sources' rows up to date. A source that has worked keeps its last good rows through a bad night."""

import shlex
from collections.abc import Collection
from datetime import UTC, datetime
from itertools import product

from mathtag.core.errors import InputError, Transient, cause_of, did_you_mean
from mathtag.core.project import Project
from mathtag.core.settings import FILE_NAME, FRAMEWORK_CHANGE, Source
from mathtag.formats.readers.table import CUT_OFF
from mathtag.tasks.ingest.cleaning import CleanAll, clean_source
from mathtag.tasks.ingest.guards import check_not_dumps, cut_off_at, overlap, why_held_back, why_labels_look_copied
from mathtag.tasks.ingest.rereading import is_reread
from mathtag.tasks.ingest.storing import check_source, settings_of, store_raw
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, SourceState


def check_has_sources(project: Project, manifest: Manifest) -> None:
    if not (project.settings.sources or manifest.sources):
        raise InputError(
            f"{project.root / FILE_NAME} names no source.\n"
            "Add a [[sources]] block with a name, a type, a path and a kind."
        )


def check_sources(project: Project, manifest: Manifest, accepted: Collection[str] = ()) -> None:
    """Raise the mistakes in the settings, and those of new sources that show at once."""
    names = [source.name for source in project.settings.sources]
    known = names + [archive.name for archive in manifest.archives]
    for name in accepted:
        if name not in (*names, FRAMEWORK_CHANGE):
            raise InputError(f'--accept names "{name}", which is no source in {FILE_NAME}. {did_you_mean(name, names)}')
    for source in project.settings.sources:
        if manifest.archive(source.name):
            raise InputError(
                f'"{source.name}" is a source in {FILE_NAME}, and also an archive that a backfill made.\n'
                "Give the source another name, or the archive with `mathtag sources rename`."
            )
        if source.questions and source.questions not in known:
            raise InputError(
                f'Source "{source.name}": questions names "{source.questions}", which is no source or archive. '
                f"{did_you_mean(source.questions, known)}"
            )
        if not manifest.source(source.name):
            check_source(project, source)


def refresh_source(
    lake: Lake, source: Source, last: SourceState | None, accepted: bool, clean_all: CleanAll
) -> SourceState:
    """Read and clean a source. If it is `accepted`, take its new rows however they differ from the last ones."""
    try:
        state = store_raw(lake, source, last)
    except (OSError, Transient):
        raise  # a failure of the lake's disk ends the run, and the caller may try a server again
    except Exception as error:  # a damaged file can trip a library in any way
        return last_good(lake, source, last, error)
    try:
        state = state if state.answers else clean_source(lake, state, last, clean_all)
        if state.file_count > 1 and "mode" not in source.model_fields_set:
            check_not_dumps(lake, state)
    except InputError as error:
        return last_good(lake, source, last, error)
    reason = None if accepted else _objection(lake, last, state)
    if reason:
        remedy = f"Mend the export; or, if the change is meant: mathtag run --accept {shlex.quote(source.name)}"
        return last_good(lake, source, last, InputError(f'Source "{source.name}": {reason} {remedy}'))
    now = datetime.now(UTC)
    if not last:
        return state.but(read_at=now, changed_at=now)
    return state.but(
        read_at=last.read_at if state.status == "failed" else now,
        changed_at=(last.changed_at or now) if state.raw == last.raw else now,
        history=last.history,
        history_from=last.history_from,
        former_names=last.former_names,
    )


def _objection(lake: Lake, last: SourceState | None, state: SourceState) -> str | None:
    location = cut_off_at(lake, last, state)
    if location:
        return f"It looks cut off at {location}: {CUT_OFF}. If that row is whole, end it with a line break."
    if is_reread(last, state):
        return None
    reason = why_held_back(lake, last, state) if last else None
    has_new_items = state.items != (last.items if last else [])
    return reason or (why_labels_look_copied(lake, state) if has_new_items else None)


def check_not_renamed(lake: Lake, last: Manifest, draft: Manifest, accepted: Collection[str]) -> None:
    """Refuse a new source that has the items of a retired one, since they would be published twice."""
    new_sources = [source for source in draft.sources if not last.source(source.name) and source.name not in accepted]
    retired = [source for source in draft.sources if source.status == "retired"]
    for new, old in product(new_sources, retired):
        counts = overlap(lake, old, new)
        has_its_items = 2 * (counts["same_ids"] - counts["edited"]) > counts["old_items"]
        if has_its_items or (
            old.path and old.type != "database" and (old.path, old.column_settings) == (new.path, new.column_settings)
        ):
            names = shlex.join([old.name, new.name])
            raise InputError(
                f'The new source "{new.name}" reads what "{old.name}" did, which has left {FILE_NAME}. Its items '
                f"would be published twice.\nIf it was renamed, say so: mathtag sources rename {names}\n"
                "Or remove the old rows with `mathtag sources drop`, or keep both with --accept."
            )


def last_good(lake: Lake, source: Source, last: SourceState | None, error: Exception) -> SourceState:
    """Mark a source as failed, and keep its last good rows. A new source has none, so its error is raised."""
    if not last:
        raise error
    cause = cause_of(error).removeprefix(f'Source "{source.name}": ')
    state = last.but(**settings_of(lake.project, source), quota_units=None, search_calls=None)
    return state.but(status="failed", message=cause[:1].upper() + cause[1:])


def retired_sources(project: Project, manifest: Manifest) -> list[SourceState]:
    """Return the published sources that are no longer in the settings."""
    names = {source.name for source in project.settings.sources}
    remedy = (
        f"It is no longer in {FILE_NAME}. `mathtag sources drop` removes them; `mathtag sources rename` passes them on."
    )
    return [source.but(status="retired", message=remedy) for source in manifest.sources if source.name not in names]
