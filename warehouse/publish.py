"""Publishing: build a new warehouse, audit it, commit the manifest, and swap the warehouse into place."""

import os
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from mathtag import sql
from mathtag.core import progress
from mathtag.core.errors import AuditError, FileInUse
from mathtag.core.files import digest, remove, scratch, sync_and_rename
from mathtag.core.version import VERSION
from mathtag.core.words import counted
from mathtag.warehouse import runs
from mathtag.warehouse.build import RULES, build, inputs_of, kept_sources
from mathtag.warehouse.database import Connection, fetch, literal
from mathtag.warehouse.decisions import with_current_decisions
from mathtag.warehouse.destinations.delivery import deliver
from mathtag.warehouse.dictionary import describe
from mathtag.warehouse.gaps import with_gaps
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Built, Manifest
from mathtag.warehouse.manifest_file import FILE
from mathtag.warehouse.opinions import with_current_opinions
from mathtag.warehouse.published import check_untouched, has_comparable_hashes, seal
from mathtag.warehouse.versions import record_versions

# Analysts' tools still embed DuckDB 1.x, which cannot open a newer file.
STORAGE_VERSION = "v1.2.0"
SMALL_BYTES = 20_000_000
NEVER_PRUNED = "Take from it what you need, and delete it: dropped sources and old YouTube data stay in it."


def publish(draft: Manifest, run: runs.Run) -> None:
    """Make the draft the project's state. Until the audits pass, neither the manifest nor the warehouse changes."""
    lake = run.lake
    project = lake.project
    draft = with_gaps(lake.manifest(), with_current_opinions(lake, with_current_decisions(lake, draft)))
    inputs = inputs_of(project, draft)
    # The last warehouse is reused only if it is exactly as the last publish left it.
    before = draft.built.inputs if draft.built and _is_unchanged_since_publish(lake) else {}
    with scratch(lake.root) as folder, progress.bar("Publishing", None):
        folder.mkdir()
        candidate = folder / project.warehouse.name
        try:
            versions = _make(candidate, draft, run, kept_sources(before, inputs))
        except (duckdb.IOException, duckdb.FatalException, duckdb.SerializationException):
            if not before:
                raise
            remove(folder)
            folder.mkdir()
            versions = _make(candidate, draft, run, kept_sources({}, inputs))  # the disk has damaged the last file
        check_before_replacing(lake)
        _keep_permissions(project.warehouse, candidate)
        _back_up_if_possibly_edited(lake, run.run_id)
        # The commit point. Should the process die before the swap, the next run builds the warehouse again.
        lake.commit(draft.but(versions=versions, built=Built(stamp=_stamp(candidate), inputs=inputs)))
        try:
            sync_and_rename(candidate, project.warehouse)
        except FileInUse as error:
            run.record(outcome="published")  # to the lake, from which the next publish takes it
            raise FileInUse(f"{error} Nothing is lost: `mathtag rebuild` publishes this run's labels.") from error
    run.record(outcome="published")
    deliver(lake)


def _is_unchanged_since_publish(lake: Lake) -> bool:
    built, path = lake.manifest().built, lake.project.warehouse
    return built is not None and built.stamp == _stamp(path) and not Path(f"{path}.wal").exists()


def check_before_replacing(lake: Lake) -> None:
    """Refuse to go on if someone has written to the warehouse."""
    if not _is_unchanged_since_publish(lake):
        check_untouched(lake.project)


def _back_up_if_possibly_edited(lake: Lake, run_id: str) -> None:
    """Keep a copy of a warehouse that is newer than the manifest, if its hashes cannot show whether it was edited."""
    path = lake.project.warehouse
    if (
        not path.exists()
        or _is_unchanged_since_publish(lake)
        or path.stat().st_mtime <= lake.path(FILE).stat().st_mtime
    ):
        return
    if not has_comparable_hashes(lake.project):
        aside = path.with_name(f"before-{run_id}.duckdb")
        aside.touch(mode=0o600)
        _keep_permissions(path, shutil.copyfile(path, aside))
        progress.note(f"Someone may have written to {path}, so a copy is kept as {aside}. {NEVER_PRUNED}")


def _make(candidate: Path, draft: Manifest, run: runs.Run, kept: dict[str, list[str]]) -> dict[str, str]:
    """Build and audit the candidate file. Returns the files of the items' versions."""
    # YouTube data that is replaced must not linger in the file's free blocks.
    purging = any(old.expires_at and old.name not in kept["items"] for old in run.lake.manifest().sources)
    # Nor is a large file worth copying for its pairs of standards alone.
    worth_it = (
        kept["items"] or kept[RULES] or (any(kept.values()) and run.lake.project.warehouse.stat().st_size < SMALL_BYTES)
    )
    if worth_it and not purging:
        shutil.copyfile(run.lake.project.warehouse, candidate)
    else:
        kept = {table: [] for table in kept}
    with _writing_to(run.lake, candidate) as connection:
        by_row = build(connection, run.lake, draft, run, kept)
        audit(connection, {*by_row, *(set(kept["items"]) & set(kept["predictions"]))})
        versions = record_versions(connection, run.lake, draft, kept["label_counts"], by_row)
        connection.execute("alter table warehouse_info add column inventory json")
        describe(connection)
    # DuckDB spells a view differently once it has read it from a file.
    with _writing_to(run.lake, candidate) as connection:
        seal(connection)
    return versions


@contextmanager
def _writing_to(lake: Lake, path: Path) -> Iterator[Connection]:
    with lake.session() as connection:
        options = f"type duckdb, storage_version {literal(STORAGE_VERSION)}"
        connection.execute(f"attach {literal(str(path))} as warehouse ({options}); use warehouse")
        yield connection
        connection.execute("checkpoint")  # detaching would do it too, but hide a full disk
        connection.execute("use memory; detach warehouse")


def _stamp(path: Path) -> str:
    if not path.exists():
        return ""
    statements = [sql.read(f"{group}/{name}") for group in ("tables", "views") for name in sql.names(group)]
    return digest(path.stat().st_size, path.stat().st_mtime_ns, VERSION, *statements)


def _keep_permissions(old: Path, new: Path) -> None:
    if not old.exists():
        return
    status = old.stat()
    shutil.copymode(old, new)
    if hasattr(os, "chown") and (status.st_uid, status.st_gid) != (new.stat().st_uid, new.stat().st_gid):
        try:
            os.chown(new, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
        except PermissionError:
            new.chmod(stat.S_IMODE(status.st_mode) & ~stat.S_IRWXG)  # or another group would gain its rights
            progress.note(f"Warning: group {status.st_gid} loses its access to {old}. Run mathtag as a member of it.")


def audit(connection: Connection, passed: Collection[str] = ()) -> None:
    """Each audit is a query for bad rows. It skips the `passed` sources, whose rows were audited before.

    Of those, it does look at any `stale_items`.
    """
    connection.execute("create temp table if not exists stale_items (source text, item_id text)")
    scope = ", ".join(
        f"""{table} as not materialized (
            from main.{table} where not list_contains($passed::text[], source)
            union all from main.{table} semi join stale_items using (source, item_id)
        )"""
        for table in ("items", "predictions")
    )
    failures = []
    for name in sql.names("audits"):
        query = f"with {scope} select count(*) over () as bad_rows, * from ({sql.read(f'audits/{name}')}) limit 1"
        bad = fetch(connection, query, passed=list(passed))
        if bad:
            count = bad[0].pop("bad_rows")
            example = ", ".join(f"{column} = {value!r}" for column, value in bad[0].items())
            failures.append(f"The audit {name} found {counted(count, 'bad row')}, such as {example}.")
    if failures:
        remedy = (
            "Nothing was published. If files in the lake were changed by hand, restore them; "
            "otherwise this is a fault in mathtag: report it with this message."
        )
        raise AuditError("\n".join([*failures, remedy]))
