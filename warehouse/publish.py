"""Build, audit, commit, swap."""

import shutil

import pyarrow as pa

from mathtag import sql
from mathtag.core import records
from mathtag.core.errors import AuditError
from mathtag.core.files import scratch, settle
from mathtag.core.project import Project
from mathtag.warehouse import runs
from mathtag.warehouse.cards import models_table
from mathtag.warehouse.database import Connection, expose, fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.published import check_untouched, seal
from mathtag.warehouse.tables import TABLES, VIEWS, expose_lake

# Analysts' tools still embed DuckDB 1.x, which cannot open a newer file.
STORAGE_VERSION = "v1.2.0"


def publish(project: Project, draft: Manifest, run: runs.Run) -> None:
    """Make the draft the project's state. Until the audits pass, neither the manifest nor the warehouse changes."""
    lake = Lake(project)
    with scratch(lake.root) as folder:
        folder.mkdir()
        candidate = folder / project.warehouse.name
        with lake.session(candidate, storage_compatibility_version=STORAGE_VERSION) as connection:
            record = _build(connection, lake, draft, run)
            audit(connection)
            seal(connection)
        check_untouched(project)
        if project.warehouse.exists():
            shutil.copymode(project.warehouse, candidate)
        # The commit point. Should the process die before the swap, the next run builds the warehouse again.
        lake.commit(draft)
        settle(candidate, project.warehouse)
    runs.enter(lake, record)


def _build(connection: Connection, lake: Lake, draft: Manifest, run: runs.Run) -> pa.Table:
    """Create the tables and views, and return the run's own row."""
    expose_lake(connection, lake, draft)
    expose(connection, "lake_runs", runs.ledger_files(lake), records.RUNS)
    connection.register("lake_models", models_table(lake.project, draft))
    for table in TABLES:
        if table == "runs":
            labeled = lake.count(set(draft.predictions) - set(lake.manifest().predictions))
            record = run.record("published", model_id=draft.model_id, texts_labeled=labeled, **_row_counts(connection))
            connection.register("this_run", record)
        connection.execute(f"create table {table} as {sql.read(f'tables/{table}')}")
    for view in VIEWS:
        connection.execute(f"create view {view} as {sql.read(f'views/{view}')}")
    return record


def _row_counts(connection: Connection) -> dict[str, int]:
    sources = fetch(connection, "from sources")
    return {name: sum(source[name] for source in sources) for name in ("rows_read", "items", "repeats", "rejects")}


def audit(connection: Connection) -> None:
    """Each audit is a query for bad rows."""
    failures = []
    for name in sql.names("audits"):
        if bad := fetch(
            connection, f"select count(*) over () as bad_rows, * from ({sql.read(f'audits/{name}')}) limit 1"
        ):
            count = bad[0].pop("bad_rows")
            example = ", ".join(f"{column} = {value!r}" for column, value in bad[0].items())
            failures.append(f"The audit {name} found {count:,} bad row(s), such as {example}.")
    if failures:
        remedy = (
            "Nothing was published. If files in the lake were changed by hand, restore them; "
            "otherwise this is a fault in mathtag: report it with this message."
        )
        raise AuditError("\n".join([*failures, remedy]))
