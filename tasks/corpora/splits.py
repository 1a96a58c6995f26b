"""Giving each item a side of the 72/8/20 split, for good."""

from mathtag import sql
from mathtag.core.files import digest
from mathtag.core.project import Project
from mathtag.warehouse.lake import Lake
from mathtag.warehouse.manifest import Manifest
from mathtag.warehouse.tables import preview


def assign_splits(project: Project, draft: Manifest) -> Manifest:
    """Append to the split ledger what it lacks. `sql/lake/new_splits.sql` has the rule."""
    lake, name = Lake(project), f"splits/{digest(*draft.splits, *draft.items)}.parquet"
    with preview(lake, draft) as connection:
        lake.store_query(connection, name, sql.read("lake/new_splits"), generation=len(draft.splits))
    return draft.model_copy(update={"splits": [*draft.splits, name]}) if lake.count([name]) else draft
