-- One row per item of the split ledger. One of a random sample counts as a test row, whatever its split.
select source, item_id, family, case when sampled.item_id is null then split else 'test' end as split
from stored_item_splits
left join (select distinct source, item_id from lake_decisions where is_sample) as sampled using (source, item_id)
