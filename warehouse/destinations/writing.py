"""Writing to a destination what has changed since its last write, in one transaction."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from mathtag import sql
from mathtag.core import progress, records
from mathtag.core.databases import transaction
from mathtag.core.settings import Destination
from mathtag.formats.writers.kept_columns import with_kept_columns
from mathtag.formats.writers.values import tables_of
from mathtag.warehouse.database import Connection, fetch
from mathtag.warehouse.destinations.ownership import KEY, OwnTable
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.published import open_current
from mathtag.warehouse.versions import exported_rows_of

_ROWS = f"{exported_rows_of('from changes where change = $change')} from ({sql.read('lake/destination_rows')})"
_DELETED = "select source as old_source, item_id as old_item_id from changes where change = 'delete'"


def write_changes(lake: Lake, destination: Destination) -> dict[str, int]:
    """Returns how many rows were `inserted`, `updated` and `deleted`."""
    project, manifest = lake.project, lake.manifest()
    with open_current(project, manifest) as warehouse, transaction(destination, project.root, writes=True) as database:
        warehouse.execute("set preserve_insertion_order = false")
        warehouse.execute("create temp table changes (source text, item_id text, change text)")
        own = OwnTable(database, destination.table, next(_rows(warehouse, lake, "insert")).schema)
        record = own.claim(fetch(warehouse, "select min(run_id) as first_run from runs")[0]["first_run"])

        # A source is written anew if the lake no longer has the versions that the table holds.
        held = {source: name for source, name in record.versions.items() if lake.has([name])}
        table, deleted = own.table, 0
        if held != record.versions or not held:
            deleted = database.execute(table.delete().where(table.c.source.not_in(held))).rowcount
        before, now = set(held.values()), set(manifest.versions.values())
        lake.expose(warehouse, "old_versions", before - now, records.ITEM_VERSIONS)
        lake.expose(warehouse, "new_versions", now - before, records.ITEM_VERSIONS)
        warehouse.execute(f"insert into changes {sql.read('lake/version_changes')}")
        counts = dict(warehouse.execute("select change, count(*) from changes group by change").fetchall())

        with progress.bar(f"Writing to {destination.table}", sum(counts.values()), "rows") as advance:
            for change, statement in _statements(table).items():
                for rows in filter(len, _parameters(warehouse, lake, change) if change in counts else []):
                    database.execute(statement, rows.to_pylist())
                    advance(len(rows))
        own.store(record.model_copy(update={"rows": lake.count(now), "versions": manifest.versions}))
    deleted += counts.get("delete", 0)
    return {"inserted": counts.get("insert", 0), "updated": counts.get("update", 0), "deleted": deleted}


def _statements(table: sa.Table) -> dict[str, sa.Executable]:
    is_the_row = [table.c[name] == sa.bindparam(f"old_{name}") for name in KEY]
    return {
        "delete": table.delete().where(*is_the_row),
        "update": table.update().where(*is_the_row),
        "insert": table.insert(),
    }


def _parameters(warehouse: Connection, lake: Lake, change: str) -> Iterator[pa.Table]:
    if change == "delete":
        return tables_of(warehouse.execute(_DELETED))
    keys = {name: f"old_{name}" for name in KEY} if change == "update" else {}
    return (rows.rename_columns(keys) for rows in _rows(warehouse, lake, change))


def _rows(warehouse: Connection, lake: Lake, change: str) -> Iterator[pa.Table]:
    for rows in tables_of(warehouse.execute(_ROWS, {"change": change})):
        kept = with_kept_columns(rows, lake.project.settings.kept_columns).drop_columns("metadata")
        for index in range(rows.num_columns - 1, kept.num_columns):  # PostgreSQL's text cannot hold a null character
            kept = kept.set_column(index, kept.field(index), pc.replace_substring(kept[index], "\0", ""))
        yield kept
