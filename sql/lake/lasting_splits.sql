-- One row per entry of the split ledger, but for those of items that came from an API and are gone.
select source, item_id, family, split, generation, expires
from lake_splits
where not expires or (source, item_id) in (select (source, item_id) from lake_items)
