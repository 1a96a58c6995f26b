"""Changes to a project that need no reading and no labeling. Each is a run of its own, and publishes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mathtag import sql
from mathtag.core import progress
from mathtag.core.errors import InputError, did_you_mean
from mathtag.core.files import digest, remove
from mathtag.core.project import Project
from mathtag.core.settings import FILE_NAME
from mathtag.core.version import FORMAT_VERSION
from mathtag.tasks.corpora.splits import assign_splits, forget_expired
from mathtag.tasks.ingest.youtube.expiry import expiring_after
from mathtag.tasks.labeling.history import record_changes
from mathtag.tasks.scope import Scope, narrow
from mathtag.tasks.second_opinion.batches import store_replies
from mathtag.tasks.taxonomy.store import project_framework
from mathtag.tasks.training.policy import has_usable_model
from mathtag.warehouse.backfill_jobs import holding_archive, unfinished_jobs
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Archive, Manifest, SourceState, expiry_prefix
from mathtag.warehouse.opinions import forgetting_reasons, with_stored_answers
from mathtag.warehouse.publish import NEVER_PRUNED, publish
from mathtag.warehouse.published import DamagedWarehouse, check_untouched, open_current, open_warehouse
from mathtag.warehouse.retention import prune
from mathtag.warehouse.runs import open_run
from mathtag.warehouse.tables import lake_views


def rebuild(project: Project, skip_damaged: bool = False) -> None:
    """Make the warehouse anew from the lake. A file that cannot be read is set aside, not erased."""
    lake = Lake(project)
    lake.restore_manifest()
    with open_run(lake, "rebuild") as (run, draft):
        if not draft.taxonomy:
            raise InputError(f"{project.root} has never published, so there is nothing to rebuild. Use `mathtag run`.")
        try:
            check_untouched(project)
        except DamagedWarehouse:
            aside = project.warehouse.rename(project.root / f"damaged-{run.run_id}.duckdb")
            progress.note(f"The damaged file is now {aside}. {NEVER_PRUNED}")
        publish((_without_damaged(lake, draft) if skip_damaged else draft).but(built=None), run)


def _without_damaged(lake: Lake, draft: Manifest) -> Manifest:
    """Leave out the damaged files. An item whose entry in the split ledger is lost gets a new split."""
    kept = draft.without_files({name for name in draft.names() if not lake.has([name])})
    for name in sorted(draft.names() - kept.names()):
        progress.note(f"Going on without {lake.path(name)}.")
    for source in draft.all_sources:
        if source != kept.any_source(source.name):
            kept = kept.with_gap(source.name, items_left=True)
    return assign_splits(lake, kept)


def bring_up_to_date(project: Project) -> None:
    """Rebuild a warehouse of an older format, for a command that needs today's tables."""
    manifest = Lake(project).manifest()
    if manifest.run_id and manifest.format_version < FORMAT_VERSION:
        progress.note("The warehouse is from an earlier release, and is brought up to date first.")
        rebuild(project)


@contextmanager
def open_scope(project: Project, scope: Scope) -> Iterator[Connection]:
    """A read-only connection with today's tables, narrowed to a scope."""
    if scope.is_narrow:
        bring_up_to_date(project)
    lake = Lake(project)
    with open_current(project) as connection:
        if not scope.is_whole:  # the whole warehouse can be read even when its lake is lost
            narrow(connection, scope, project_framework(lake, lake.manifest()))
        yield connection


def release_hold(project: Project) -> None:
    with open_run(Lake(project), "release") as (run, draft):
        if not draft.held:
            raise InputError("No rollback holds this project's model, so there is nothing to release.")
        publish(draft.but(held=False), run)


def import_replies(project: Project, files: Sequence[Path]) -> dict[str, Any]:
    """Store the answers in an LLM's batch files, and publish them."""
    lake = Lake(project)
    if not lake.manifest().labeling_models:
        raise InputError(f"{project.root} has labeled nothing. Name the project that exported the requests.")
    result = store_replies(project, files)
    if not (result["imported"] or result["unchanged"]):
        return result | {"needs_review": None}
    with open_run(lake, "second-opinion") as (run, draft):
        draft = with_stored_answers(lake, draft.but(asking=None), [archive.name for archive in draft.archives])
        publish(record_changes(draft, run, ()), run)
    with open_warehouse(project) as connection:
        return result | {"needs_review": fetch(connection, sql.read("report/overview"))[0]["needs_review"]}


def drop_source(project: Project, name: str) -> dict[str, Any]:
    """Remove a source's rows. Its splits and reviews stay in the lake, in case it comes back."""
    lake = Lake(project)
    with holding_archive(lake, name), expiring_after(project), open_run(lake, "drop") as (run, draft):
        source = _find(draft, name)
        _check_left_settings(project, name, "Remove it there first, or the next run would bring it back.")
        rows = lake.count(source.items) + source.answer_count
        unlearned = {"answer_head": None} if source.answers else {}  # the next run learns it again
        dropped_at = draft.dropped_at | dict.fromkeys([name, *source.former_names], datetime.now(UTC))
        draft = draft.replacing(name, None).but(corpora=None, dropped_at=dropped_at, **unlearned)
        with forgetting_reasons(lake, source):
            publish(forget_expired(lake, draft), run)
        for job in unfinished_jobs(lake):
            if job.source == name:
                remove(lake.path(job.area))
        prune(lake)
    must_train = bool(draft.model_id) and not has_usable_model(project, lake.manifest())
    return {"source": name, "items": rows, "must_train": must_train}


def rename_source(project: Project, old: str, new: str) -> dict[str, Any]:
    """Rename a source. If a run has already read it under the new name, those rows stay and gain the old history."""
    if old == new:
        raise InputError(f'Both names are "{old}". Give the name that the tables have, and then the new one.')
    lake = Lake(project)
    with holding_archive(lake, old), holding_archive(lake, new), open_run(lake, "rename") as (run, draft):
        source, already_read = _find(draft, old), draft.source(new)
        _check_new_name(lake, draft, source, new)
        changed = {"name": new, "former_names": [*source.former_names, old], "status": "complete", "message": None}
        renamed = source.but(
            items=[_renamed_copy(lake, "items", name, new) for name in source.items],
            rejects=[_renamed_copy(lake, "rejects", name, new) for name in source.rejects],
            history=[past.but(name=_renamed_copy(lake, "history", past.name, new)) for past in source.history],
            **changed,
        )
        if already_read:
            past = {
                "history": renamed.history + already_read.history,
                "former_names": renamed.former_names + already_read.former_names,
            }
            renamed, draft = already_read.but(**past, history_from=source.history_from), draft.replacing(new, None)
        draft = _with_reviews_renamed(draft.replacing(old, renamed), old, new)
        if not isinstance(source, Archive):
            draft = draft.but(splits=[_renamed_splits(lake, draft, old, new)], built=None)
        publish(draft, run)
    return {"source": new, "former_name": old, "items": lake.count(renamed.items) + renamed.answer_count}


def _find(draft: Manifest, name: str) -> SourceState:
    source = draft.any_source(name)
    if source:
        return source
    names = [known.name for known in draft.all_sources]
    raise InputError(f'The tables have no source "{name}". {did_you_mean(name, names) if names else "They have none."}')


def _check_left_settings(project: Project, name: str, remedy: str) -> None:
    if any(source.name == name for source in project.settings.sources) and not Lake(project).manifest().archive(name):
        raise InputError(f'"{name}" is still a source in {FILE_NAME}. {remedy}')


def _check_new_name(lake: Lake, draft: Manifest, source: SourceState, new: str) -> None:
    in_settings = any(configured.name == new for configured in lake.project.settings.sources)
    _check_left_settings(lake.project, source.name, f'Change its name there to "{new}" first.')
    if not new.strip() or draft.archive(new) or (isinstance(source, Archive) and (in_settings or draft.source(new))):
        raise InputError(f'The name "{new}" is {"taken" if new.strip() else "empty"}. Choose another.')
    if not (in_settings or isinstance(source, Archive)):
        raise InputError(f'{FILE_NAME} has no source "{new}". Give the source that name there first.')
    for job in unfinished_jobs(lake):
        if job.source == source.name:
            raise InputError(
                f'Backfill {job.part.backfill_id} into "{job.source}" is unfinished. Finish or undo it first.'
            )


def _with_reviews_renamed(draft: Manifest, old: str, new: str) -> Manifest:
    reviews = dict(draft.reviews)
    if old in reviews:
        reviews[new] = reviews.pop(old) + reviews.get(new, [])
    return draft.but(reviews=reviews)


def _renamed_copy(lake: Lake, folder: str, name: str, source: str) -> str:
    with lake.session() as connection:
        lake.expose(connection, "old", [name])
        target = f"{folder}/{expiry_prefix(name)}{digest(name, source)}.parquet"
        return lake.store_query(connection, target, "select * replace ($source as source) from old", source=source)


def _renamed_splits(lake: Lake, draft: Manifest, old: str, new: str) -> str:
    name = f"splits/{expiry_prefix(*draft.splits)}{digest(*draft.splits, old, new)}.parquet"
    with lake_views(lake, draft) as connection:
        return lake.store_query(connection, name, sql.read("lake/renamed_splits"), old=old, new=new)
