-- One row per entry of the split ledger, with a source renamed. Where both names have an item, the old one's split
-- wins.
select * replace (case when source = $old then $new else source end as source)
from lake_splits
where source != $new or item_id not in (select item_id from lake_splits where source = $old)
