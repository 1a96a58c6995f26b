"""The ledger of runs."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mathtag.core import records
from mathtag.core.errors import AuditError, first_line
from mathtag.core.files import atomic
from mathtag.core.project import FORMAT_VERSION
from mathtag.core.version import VERSION
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest


def new_id() -> str:
    """An id for a run or a model, which sorts by time."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


@dataclass
class Run:
    command: str
    run_id: str = field(default_factory=new_id)
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))

    def record(self, outcome: str, **facts: Any) -> pa.Table:
        row = asdict(self) | {"finished_at": datetime.now(UTC), "outcome": outcome, "mathtag_version": VERSION}
        return pa.Table.from_pylist([row | facts], records.RUNS)


def ledger_files(lake: Lake) -> list[Path]:
    return sorted(lake.path("runs").glob("*.parquet"))


def enter(lake: Lake, record: pa.Table) -> None:
    with atomic(lake.path(f"runs/{record['run_id'][0]}.parquet")) as temporary:
        pq.write_table(record, temporary)


def last_run(lake: Lake) -> dict[str, Any] | None:
    # Ids order runs only to the second.
    latest = [pq.ParquetFile(path).read().to_pylist()[0] for path in ledger_files(lake)[-10:]]
    return max(latest, key=lambda run: run["started_at"], default=None)


@contextmanager
def open_run(lake: Lake, command: str) -> Iterator[tuple[Run, Manifest]]:
    """Hold the writer's lock for a run, and enter the run in the ledger if it fails."""
    with lake.writing() as manifest:
        run = Run(command)
        try:
            yield run, manifest.model_copy(update={"run_id": run.run_id, "format_version": FORMAT_VERSION})
        except BaseException as error:
            if isinstance(error, Exception):
                record = run.record("blocked" if isinstance(error, AuditError) else "failed", error=first_line(error))
            else:
                record = run.record("interrupted", error="stopped by a signal")
            with suppress(OSError):  # on a full disk, the first error is the one to show
                enter(lake, record)
            raise
