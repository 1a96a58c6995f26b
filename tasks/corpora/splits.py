"""Assigning each item to the train, validation or test split, for good."""

from mathtag import sql
from mathtag.core.files import digest
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, is_expiring, prefix_after
from mathtag.warehouse.tables import content


def assign_splits(lake: Lake, draft: Manifest) -> Manifest:
    """Append to the split ledger what it lacks. `sql/lake/new_splits.sql` has the rule."""
    with content(lake, draft) as connection:
        name = lake.store_query(connection, _next_name(draft), sql.read("lake/new_splits"))
    if lake.count([name]):
        draft = draft.but(splits=[*draft.splits, name])
    return forget_expired(lake, draft)


def forget_expired(lake: Lake, draft: Manifest) -> Manifest:
    """Write the ledger anew if it has ids that came from an API and are no longer items."""
    if not is_expiring(*draft.splits):
        return draft
    with content(lake, draft) as connection:
        lasting = sql.read("lake/lasting_splits")
        if fetch(connection, f"select count(*) as n from ({lasting})")[0]["n"] == lake.count(draft.splits):
            return draft
        return draft.but(splits=[lake.store_query(connection, _next_name(draft, "lasting"), lasting)])


def _next_name(draft: Manifest, *purpose: str) -> str:
    inputs = [*draft.splits, *draft.items]
    return f"splits/{prefix_after(*inputs)}{digest(*inputs, *purpose)}.parquet"
