"""When each item's exported row last changed, so that `export --since` misses no change, whatever its cause."""

from datetime import UTC, datetime

from mathtag import sql
from mathtag.core import records
from mathtag.core.files import digest
from mathtag.warehouse.database import Connection
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, expiry_prefix


def exported_rows_of(items: str) -> str:
    """The start of a query in which `exported_rows` has only the items of another query, to save joining the rest."""
    return f"""with items as materialized (from warehouse.items semi join ({items}) using (source, item_id)),
        labeled_items as ({sql.read("views/labeled_items")}),
        exported_rows as ({sql.read("lake/exported_rows")})"""


_OF_STALE_ITEMS = f"""{exported_rows_of("from stale_items where source = $source")}
    from ({sql.read("lake/versions")})
    union all from last_versions anti join stale_items using (source, item_id)"""


def expose_exported_rows(connection: Connection) -> None:
    connection.execute(f"create or replace temp view exported_rows as {sql.read('lake/exported_rows')}")


def record_versions(
    connection: Connection, lake: Lake, draft: Manifest, unchanged: list[str], by_row: list[str]
) -> dict[str, str]:
    """Fill `item_versions` in a warehouse that has the draft's rows. Returns the files for the manifest to name.

    If a source's last file is lost, all its items count as changed.
    """
    last = lake.manifest()
    versions = {}
    expose_exported_rows(connection)
    for source in draft.all_sources:
        known = [last.versions[source.name]] if source.name in last.versions else []
        known = known if lake.has(known) else []
        if known and source.name in unchanged:
            [versions[source.name]] = known
            continue
        lake.expose(connection, "last_versions", known, records.ITEM_VERSIONS)
        name = f"versions/{expiry_prefix(*source.items)}{digest(draft.run_id, source.name)}.parquet"
        now = datetime.now(UTC) if last.any_source(source.name) else None
        query = _OF_STALE_ITEMS if known and source.name in by_row else sql.read("lake/versions")
        versions[source.name] = lake.store_query(connection, name, query, source=source.name, now=now)
    lake.expose(connection, "lake_versions", versions.values(), records.ITEM_VERSIONS)
    connection.execute(f"create or replace table item_versions as {sql.read('tables/item_versions')}")
    return versions
