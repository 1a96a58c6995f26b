"""Assigning each item to the train, validation or test split, for good."""

from mathtag import sql
from mathtag.core.files import digest
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, expiry_prefix, is_expiring
from mathtag.warehouse.tables import lake_views


def assign_splits(lake: Lake, draft: Manifest) -> Manifest:
    """Append to the split ledger what it lacks. `sql/lake/new_splits.sql` has the rule."""
    with lake_views(lake, draft) as connection:
        name = lake.store_query(connection, _next_name(draft), sql.read("lake/new_splits"))
    if lake.count([name]):
        draft = draft.but(splits=[*draft.splits, name])
    return forget_expired(lake, draft)


def forget_expired(lake: Lake, draft: Manifest) -> Manifest:
    """Write the ledger anew if it has ids that came from an API and are no longer items."""
    if not is_expiring(*draft.splits):
        return draft
    with lake_views(lake, draft) as connection:
        lasting = sql.read("lake/lasting_splits")
        if fetch(connection, f"select count(*) as n from ({lasting})")[0]["n"] == lake.count(draft.splits):
            return draft
        return draft.but(splits=[lake.store_query(connection, _next_name(draft, "lasting"), lasting)])


def _next_name(draft: Manifest, *purpose: str) -> str:
    inputs = [*draft.splits, *draft.items]
    return f"splits/{expiry_prefix(*inputs)}{digest(*inputs, *purpose)}.parquet"
