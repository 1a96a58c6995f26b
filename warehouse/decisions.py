"""Reviewers' decisions: a ledger for each source that only grows, and which of its entries count today.

An entry names its item and the raw text by their hashes, since YouTube's terms let neither be kept.
"""

import pyarrow as pa

from mathtag import sql
from mathtag.core import records
from mathtag.core.files import digest
from mathtag.warehouse.database import Connection
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Archive, Manifest, SourceState, expiry_prefix

# Hexadecimal digits of an MD5. Ledgers and reviewers' sheets depend on it: never change it.
DIGITS = 14
# Raise it when `sql/review/decisions.sql` gives other rows or columns.
DECISIONS_VERSION = 3


def expose_raw_texts(connection: Connection, lake: Lake, source: SourceState | None) -> None:
    """Create the views `source_items` and `raw`, whose rows match by position, and the macro `without_spacing`."""
    lake.expose(connection, "source_items", source.items if source else [], records.ITEMS)
    raw = source.raw if source else []
    if isinstance(source, Archive):
        raw = [name for part in source.parts for name in part.raw]
    lake.expose(connection, "raw", raw, records.RAW)
    connection.execute(sql.read("review/without_spacing"))


def with_current_decisions(lake: Lake, draft: Manifest) -> Manifest:
    """Work out which of the ledgers' decisions count for today's rows. The result is stored, and reused."""
    decisions = {}
    for name, ledger in draft.reviews.items():
        source = draft.any_source(name)
        rows = [*source.items, *source.raw] if source else []
        key = digest(DECISIONS_VERSION, draft.edition, name, *ledger, *rows)
        stored = f"decisions/{expiry_prefix(*rows)}{key}.parquet"
        decisions[name] = stored
        if not lake.has([stored]):
            with lake.session() as connection:
                expose_raw_texts(connection, lake, source)
                lake.expose(connection, "stored_ledger", ledger, records.REVIEW_LEDGER)
                ids_are_of_texts = bool(source and source.columns and "id" not in source.columns)
                facts = {"source": name, "digits": DIGITS, "ids_are_of_texts": ids_are_of_texts}
                lake.expose(connection, "standards", [f"{draft.taxonomy}/standards.parquet"])
                decisions[name] = lake.store_query(connection, stored, sql.read("review/decisions"), **facts)
    return draft.but(decisions=decisions)


def with_entries(lake: Lake, draft: Manifest, source: str, entries: list[dict[str, object]]) -> Manifest:
    name = lake.store("reviews", pa.Table.from_pylist(entries, records.REVIEW_LEDGER))
    return draft.but(reviews=draft.reviews | {source: [*draft.reviews.get(source, []), name]})
