"""Giving each item a side of the 72/8/20 split, for good."""

from mathtag import sql
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.warehouse.database import fetch
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest, is_expiring, prefix_after
from mathtag.warehouse.tables import preview


def assign_splits(project: Project, draft: Manifest) -> Manifest:
    """Append to the split ledger what it lacks. `sql/lake/new_splits.sql` has the rule."""
    lake, name = Lake(project), _next_name(draft)
    with preview(lake, draft) as connection:
        lake.store_query(connection, name, sql.read("lake/new_splits"))
    if lake.count([name]):
        draft = draft.model_copy(update={"splits": [*draft.splits, name]})
    return forget_expired(project, draft)


def forget_expired(project: Project, draft: Manifest) -> Manifest:
    """Write the ledger anew if it has ids that came from an API and are no longer items."""
    if not is_expiring(*draft.splits):
        return draft
    lake, name = Lake(project), _next_name(draft, "lasting")
    with preview(lake, draft) as connection:
        lasting = sql.read("lake/lasting_splits")
        if fetch(connection, f"select count(*) as n from ({lasting})")[0]["n"] == lake.count(draft.splits):
            return draft
        return draft.model_copy(update={"splits": [lake.store_query(connection, name, lasting)]})


def _next_name(draft: Manifest, *purpose: str) -> str:
    inputs = [*draft.splits, *draft.items]
    return f"splits/{prefix_after(*inputs)}{digest(*inputs, *purpose)}.parquet"
