"""The Parquet lake: files that are written once, and the manifest that names the current ones."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from mathtag.core.errors import MathtagError, first_line
from mathtag.core.files import TEMPORARY_PREFIX, atomic, file_digest, remove, scratch, settle, write_json
from mathtag.core.project import Project, check_format
from mathtag.warehouse.database import Connection, connect
from mathtag.warehouse.manifest import Manifest

# Past this, DuckDB spills to disk.
MEMORY_LIMIT = "1GB"


class Lake:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.root = project.lake
        self._manifest = self.root / "manifest.json"

    def path(self, name: str) -> Path:
        return self.root / name

    def manifest(self) -> Manifest:
        if not self._manifest.exists():
            return Manifest()
        try:
            stored = json.loads(self._manifest.read_text(encoding="utf-8"))
            check_format(stored.get("format_version"), self._manifest)
            return Manifest.model_validate(stored)
        except (ValueError, AttributeError) as error:
            raise MathtagError(
                f"{self._manifest} is damaged: {first_line(error)}.\n"
                "Restore it from a backup, or move the lake folder away to start again."
            ) from error

    def commit(self, manifest: Manifest) -> None:
        write_json(self._manifest, manifest.model_dump())

    @contextmanager
    def writing(self) -> Iterator[Manifest]:
        """Be the project's one writer. Yields the current manifest."""
        self.manifest()  # a newer format is refused before anything is touched
        self.root.mkdir(exist_ok=True)
        try:
            lock = FileLock(self.root / "writer.lock").acquire(timeout=0)
        except Timeout:
            raise MathtagError(f"Another run is writing to {self.project.root}. Wait for it to finish.") from None
        with lock:
            if not self._manifest.exists():
                self.commit(Manifest())
            for folder in (self.project.models, self.root, *self.root.glob("*/")):
                for left_by_a_killed_run in folder.glob(f"{TEMPORARY_PREFIX}*"):
                    remove(left_by_a_killed_run)
            yield self.manifest()

    @contextmanager
    def session(self, database: Path | str = ":memory:", **config: str) -> Iterator[Connection]:
        """A DuckDB connection with bounded memory."""
        spill_into = self.root if self.root.is_dir() else self.project.root
        with (
            scratch(spill_into) as spill,
            connect(database, memory_limit=MEMORY_LIMIT, temp_directory=str(spill), **config) as connection,
        ):
            yield connection

    def store(self, folder: str, table: pa.Table, prefix: str = "") -> str:
        """Write a shard under the hash of its content, and return its name."""
        with scratch(self.path(folder)) as temporary:
            pq.write_table(table, temporary, compression="zstd")
            name = f"{folder}/{prefix}{file_digest(temporary)}.parquet"
            if not self.path(name).exists():
                settle(temporary, self.path(name))
        return name

    def store_query(self, connection: Connection, name: str, query: str, **parameters: Any) -> str:
        """Write a query's result, unless the name, which must follow from all its inputs, is taken."""
        if not self.path(name).exists():
            with atomic(self.path(name)) as temporary:
                connection.execute(
                    f"copy ({query}) to $target (format parquet, compression zstd, row_group_size 20000)",
                    {**parameters, "target": str(temporary)},
                )
        return name

    def count(self, names: Iterable[str]) -> int:
        return sum(pq.read_metadata(self.path(name)).num_rows for name in names)
