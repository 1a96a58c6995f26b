"""The Parquet lake: files that are written once, and the manifest that names the current ones."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from mathtag.core import progress
from mathtag.core.checksums import damaged_files, is_intact, record_checksum, record_checksums
from mathtag.core.errors import InputError, MathtagError
from mathtag.core.files import TEMPORARY_PREFIX, atomic, file_digest, remove, scratch, sync_and_rename
from mathtag.core.project import Project
from mathtag.core.version import VERSION
from mathtag.warehouse.database import Connection, borrowed_connection, expose
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.manifest_file import (
    FILE,
    SPARE,
    LostManifest,
    read_manifest,
    read_spare_manifest,
    write_manifest,
)
from mathtag.warehouse.upgrade import upgrade_files
from mathtag.warehouse.writer_lock import writer_lock

# Past its limit, DuckDB spills to disk. It cannot spill all of a large join, so the limit grows with the sources.
LEAST_MEGABYTES, ROWS_PER_MEGABYTE = 500, 2000
# Each takes a share of that memory.
MOST_THREADS = 2
_PARQUET = "format parquet, compression zstd, compression_level 1, row_group_size 20000"


# These folders hold people's own work, so each of their files has a spare copy.
_KEPT_TWICE = ("reviews/", "ratings/")
_RESTORE = "Restore it from a backup."
_SKIP = f"{_RESTORE} Without one, `mathtag rebuild --skip-damaged` goes on without it, and keeps the reviews."
# What to do about a damaged file, by its folder. A run makes the other folders' files again.
_REMEDIES = {
    **dict.fromkeys(["splits", "history", "findings", "ratings"], _SKIP),
    "reviews": f'{_RESTORE} Without one, see "A lost lake" in the runbook: the warehouse still has the decisions.',
    "raw": "`mathtag run` makes it again, if its source is in mathtag.toml and can be read. Reviews are kept.",
    "backfills": "`mathtag backfill --relabel --source NAME` makes it again. For a file in `raw`, undo that backfill "
    "and repeat it. Reviews are kept.",
    "experiments": "Give the experiment's command again with --fresh.",
}


class Lake:
    def __init__(self, project: Project, area: str = "") -> None:
        """New files go to the folder `area`. Work that does not hold the writer's lock needs one of its own."""
        self.project = project
        self.area = area
        self.release = VERSION
        self.root = project.lake

    def check_release(self) -> None:
        """Refuse to work on a Dask worker that has another release. It may have joined after the first check."""
        if self.release != VERSION:
            raise InputError(
                f"A Dask worker has mathtag {VERSION}, and this is {self.release}. Install the same on it."
            )

    def path(self, name: str) -> Path:
        return self.root / name

    def new(self, name: str) -> str:
        """The name for a new file, within this lake's area."""
        return f"{self.area}/{name}" if self.area else name

    def has(self, names: Iterable[str]) -> bool:
        """Whether the files exist and match their checksums. A damaged file is restored if it has a spare copy."""
        return all(is_intact(self.path(name)) or self._copied(f"{SPARE}/{name}", name) for name in names)

    def checked(self, name: str) -> Path:
        """The path of a file that is about to be read. A missing or damaged file is an error."""
        if self.has([name]):
            return self.path(name)
        path = next(iter(damaged_files(self.path(name))), self.path(name))
        remedy = _REMEDIES.get(name.partition("/")[0], "`mathtag run` makes it again. Reviews are kept.")
        raise MathtagError(f"{path} is {'damaged' if path.exists() else 'missing'}.\n{remedy}")

    def read(self, name: str) -> pa.Table:
        return pq.ParquetFile(self.checked(name)).read()

    @contextmanager
    def creating(self, name: str) -> Iterator[Path]:
        """A temporary path for a file or folder, which gets its checksum and that name if the block succeeds."""
        with atomic(self.path(name)) as temporary:
            yield temporary
            if temporary.is_dir():
                record_checksums(temporary)
                remove(self.path(name))  # a damaged folder of that name
            else:
                record_checksum(self.path(name), temporary)

    def _copied(self, name: str, target: str) -> bool:
        if not is_intact(self.path(name)):
            return False
        with self.creating(target) as temporary:
            shutil.copyfile(self.path(name), temporary)
        return True

    def manifest(self) -> Manifest:
        return read_manifest(self.project)

    def commit(self, manifest: Manifest) -> None:
        # Retention goes by a file's modification time, so set that when the file stops being needed.
        for name in self.manifest().names() - manifest.names():
            with suppress(OSError):
                os.utime(self.path(name))
        for name in manifest.names():
            if name.startswith(_KEPT_TWICE) and not is_intact(self.path(f"{SPARE}/{name}")):
                self._copied(name, f"{SPARE}/{name}")
        write_manifest(self.project, manifest)

    def restore_manifest(self) -> None:
        """Put the spare copy in the place of a manifest that is missing or damaged."""
        try:
            self.manifest()
        except LostManifest:
            if not read_spare_manifest(self.project):
                raise
            with writer_lock(self.project, "rebuild"), atomic(self.path(FILE)) as temporary:
                shutil.copyfile(self.path(f"{SPARE}/{FILE}"), temporary)
            progress.note(f"Restored {self.path(FILE)} from its spare copy.")

    @contextmanager
    def writing(self, command: str = "run") -> Iterator[Manifest]:
        """Be the project's one writer. Yields the current manifest."""
        self.manifest()  # a newer format is refused before anything is touched
        self.root.mkdir(exist_ok=True)
        with writer_lock(self.project, command):
            for folder in (self.project.models, self.root, *self.root.glob("*/"), *self.root.glob("corpora/*/")):
                if folder.name != "runs":  # which backfills write to as well
                    for left_by_a_killed_run in folder.glob(f"{TEMPORARY_PREFIX}*"):
                        remove(left_by_a_killed_run)
            if not self.path(FILE).exists():
                self.commit(Manifest())
            upgrade_files(self.project, self.manifest())
            yield self.manifest()

    @contextmanager
    def session(self, preserve_insertion_order: str = "true") -> Iterator[Connection]:
        """A DuckDB connection with bounded memory, for temporary tables and views."""
        spill_into = self.path(self.area) if self.area or self.root.is_dir() else self.project.root
        megabytes = self._query_memory_mb()
        limits = {"memory_limit": f"{megabytes}MB", "threads": str(min(MOST_THREADS, os.cpu_count() or 1))}
        try:
            with (
                scratch(spill_into) as spill,
                borrowed_connection(spill, **limits, preserve_insertion_order=preserve_insertion_order) as connection,
            ):
                yield connection
        except duckdb.OutOfMemoryException as error:
            raise MathtagError(
                f"A query on {self.root} needs more than its {megabytes:,} MB of memory. Nothing is lost.\n"
                f"Set run.query_memory_mb = {2 * megabytes} in mathtag.toml, and give the command again."
            ) from error
        except duckdb.Error as error:
            for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                if os.strerror(code) in str(error):
                    raise OSError(code, os.strerror(code), str(self.root)) from error
            raise

    def _query_memory_mb(self) -> int:
        rows = sum(source.rows_read for source in self.manifest().sources)
        return self.project.settings.run.query_memory_mb or max(LEAST_MEGABYTES, rows // ROWS_PER_MEGABYTE)

    def expose(self, connection: Connection, view: str, names: Iterable[str], schema: pa.Schema | None = None) -> None:
        expose(connection, view, map(self.checked, names), schema)

    def store(self, folder: str, table: pa.Table, prefix: str = "") -> str:
        """Write a shard under the hash of its content, and return its name."""
        with scratch(self.path(self.new(folder))) as temporary:
            pq.write_table(table, temporary, compression="zstd", use_dictionary=False, write_statistics=False)
            name = self.new(f"{folder}/{prefix}{file_digest(temporary)}.parquet")
            if not self.has([name]):
                record_checksum(self.path(name), temporary)
                sync_and_rename(temporary, self.path(name))
        return name

    def store_query(self, connection: Connection, name: str, query: str, **parameters: Any) -> str:
        """Write a query's result, unless a file of that name exists. The name must be a digest of all its inputs."""
        name = self.new(name)
        if not self.has([name]):
            with self.creating(name) as temporary:
                connection.execute(
                    f"copy ({query}) to $target ({_PARQUET})",
                    {**parameters, "target": str(temporary)},
                )
        return name

    def count(self, names: Iterable[str]) -> int:
        return sum(pq.read_metadata(self.checked(name)).num_rows for name in names)
