-- One row per item that the split ledger has ever seen, with its latest entry.
select source, item_id, arg_max(family, generation) as family, arg_max(split, generation) as split
from lake_splits
group by source, item_id
