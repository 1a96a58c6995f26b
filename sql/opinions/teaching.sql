-- One row: how many accepted answers belong to training items that have no other label, and may be learned from.
select count(distinct question) as questions
from lake_opinions
semi join (from lake_items where len(reference_codes) = 0 and len(weak_codes) > 0) using (source, item_id)
semi join (from lake_item_splits where split = 'train') using (source, item_id)
semi join (from lake_sources where train) using (source)
where is_accepted
