"""The ledger of runs. A run's row is written when it starts, and again as it learns its counts and its outcome."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from mathtag.core import records
from mathtag.core.errors import AuditError, BusyError, MathtagError, first_line
from mathtag.core.files import atomic
from mathtag.core.version import FORMAT_VERSION, VERSION
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.manifest_file import FILE

RUNNING = "running"
_KILLED = {"outcome": "killed", "error": "its process was killed, or its machine stopped"}


def new_id() -> str:
    """An id for a run or a model, which sorts by time."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


@dataclass
class Run:
    lake: Lake
    command: str
    run_id: str = field(default_factory=new_id)
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    facts: dict[str, Any] = field(default_factory=lambda: {"outcome": RUNNING})
    """Other columns of `records.RUNS`."""

    def row(self, **facts: Any) -> dict[str, Any]:
        row = {"run_id": self.run_id, "command": self.command, "started_at": self.started_at} | self.facts | facts
        finished_at = None if row["outcome"] == RUNNING else datetime.now(UTC)
        return {"finished_at": finished_at, "mathtag_version": VERSION} | row

    def record(self, **facts: Any) -> None:
        """Add to the run's row, and store it."""
        self.facts |= facts
        _write(self.lake, self.row())

    def draft_of(self, manifest: Manifest) -> Manifest:
        return manifest.but(run_id=self.run_id, format_version=FORMAT_VERSION)


def _path(lake: Lake, run_id: str, ending: str = "parquet") -> Path:
    return lake.path(f"runs/{run_id}.{ending}")


def _write(lake: Lake, row: dict[str, Any]) -> None:
    with atomic(_path(lake, row["run_id"])) as temporary:
        pq.write_table(pa.Table.from_pylist([row], records.RUNS), temporary, write_page_checksum=True)


def _read(lake: Lake, path: Path) -> dict[str, Any]:
    """A run holds a lock while it lives, so a row that says "running" without one is a killed run's."""
    row: dict[str, Any] = dict.fromkeys(records.RUNS.names) | _stored_row(path)
    if row["outcome"] == RUNNING:
        with suppress(Timeout, PermissionError), FileLock(path.with_suffix(".lock")).acquire(timeout=0):
            row |= _stored_row(path)  # it may have just finished
            if row["outcome"] == RUNNING:
                return row | (_published(lake) if lake.manifest().run_id == row["run_id"] else _KILLED)
    return row


def _published(lake: Lake) -> dict[str, Any]:
    """The outcome of a run that was killed just after its commit."""
    return {"outcome": "published", "finished_at": datetime.fromtimestamp(lake.path(FILE).stat().st_mtime, UTC)}


def _stored_row(path: Path) -> dict[str, Any]:
    try:
        return pq.ParquetFile(path, page_checksum_verification=True).read().to_pylist()[0]
    except (FileNotFoundError, PermissionError):
        raise
    except (OSError, ValueError, IndexError) as error:
        raise MathtagError(f"{path} is damaged.\nDelete it: it holds only that run's row of `runs`.") from error


def _rows(lake: Lake, latest: int = 0) -> Iterator[dict[str, Any]]:
    for path in sorted(lake.path("runs").glob("*.parquet"))[-latest:]:
        with suppress(FileNotFoundError):  # the row of a check that has just passed
            yield _read(lake, path)


def ledger(lake: Lake, own: dict[str, Any]) -> pa.Table:
    """Every run's row, with the publishing run's as it is about to be."""
    return pa.Table.from_pylist([*(row for row in _rows(lake) if row["run_id"] != own["run_id"]), own], records.RUNS)


def recent_runs(lake: Lake, count: int) -> list[dict[str, Any]]:
    """The latest runs first. Unlike the warehouse, this has those that failed since the last publish."""
    return sorted(_rows(lake, latest=count), key=lambda run: run["started_at"], reverse=True)


def last_run(lake: Lake) -> dict[str, Any] | None:
    # Ids order runs only to the second.
    return max(_rows(lake, latest=10), key=lambda run: run["finished_at"] or run["started_at"], default=None)


def _close_killed_runs(lake: Lake) -> None:
    for lock in lake.path("runs").glob("*.lock"):
        with suppress(FileNotFoundError):
            row = _read(lake, lock.with_suffix(".parquet"))
            if row["outcome"] != RUNNING:
                _write(lake, row)
                lock.unlink(missing_ok=True)


@contextmanager
def recorded(lake: Lake, command: str) -> Iterator[Run]:
    """Keep a run's row up to date. A run that ends well without an outcome was only a check, and leaves no row."""
    lake.manifest()  # a newer format is refused before anything is touched
    run = Run(lake, command)
    lock = _path(lake, run.run_id, "lock")
    lock.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock):
        run.record()
        try:
            yield run
        except BaseException as error:
            if run.facts["outcome"] == RUNNING:
                with suppress(OSError):  # on a full disk, the first error is the one to show
                    run.record(**_ending(error))
                    lock.unlink()
            raise
        if run.facts["outcome"] == RUNNING:
            _path(lake, run.run_id).unlink()
        lock.unlink(missing_ok=True)


def _ending(error: BaseException) -> dict[str, str]:
    if not isinstance(error, Exception):
        return {"outcome": "interrupted", "error": "stopped by a signal"}
    outcomes: dict[type, str] = {AuditError: "blocked", BusyError: "refused"}
    return {"outcome": outcomes.get(type(error), "failed"), "error": first_line(error)}


@contextmanager
def drafting(run: Run) -> Iterator[Manifest]:
    """Hold the writer's lock, with a draft of the then-current manifest."""
    with run.lake.writing(run.command) as manifest:
        _close_killed_runs(run.lake)
        yield run.draft_of(manifest)


@contextmanager
def open_run(lake: Lake, command: str) -> Iterator[tuple[Run, Manifest]]:
    """A run that holds the writer's lock from start to end."""
    with recorded(lake, command) as run, drafting(run) as draft:
        yield run, draft
