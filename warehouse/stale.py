"""Finding the items whose rows a publish must replace, so that a small edit to a large source costs little."""

from mathtag import sql
from mathtag.core import records
from mathtag.warehouse.database import Connection
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, is_expiring

_SCHEMAS = {"items": records.ITEMS, "decisions": records.DECISIONS, "opinions": records.SECOND_OPINIONS}


def find_stale_items(connection: Connection, lake: Lake, draft: Manifest, with_same_rules: list[str]) -> list[str]:
    """Fill the table `stale_items` for those of the named sources whose last files are at hand, and return these."""
    connection.execute("create or replace temp table stale_items (source text, item_id text)")
    last, by_row = lake.manifest(), []
    for name in with_same_rules:
        old, new = _files(last, name), _files(draft, name)
        names = [file for files in old.values() for file in files]
        if old["items"] and new["items"] and not is_expiring(*names) and lake.has(names):
            for age, files in (("old", old), ("new", new)):
                for table, schema in _SCHEMAS.items():
                    lake.expose(connection, f"{age}_{table}", files[table], schema)
            connection.execute(f"insert into stale_items {sql.read('lake/stale_items')}", {"source": name})
            by_row.append(name)
    return by_row


def _files(manifest: Manifest, name: str) -> dict[str, list[str]]:
    sources = [source for source in manifest.sources if source.name == name]
    return {
        "items": [file for source in sources for file in source.items],
        "decisions": [manifest.decisions[name]] if name in manifest.decisions else [],
        "opinions": manifest.opinions_of(sources),
    }
