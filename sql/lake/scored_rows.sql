-- One row: a digest of the labeled items in validation and test, and of the units that may inform them, in any order.
select
    sum(md5_number_lower(to_json([source, item_id, content_key, unit, split] || reference_codes))::hugeint) as digest
from (from lake_items where len(reference_codes) > 0 or unit is not null)
inner join lake_item_splits using (source, item_id)
where split != 'train' or unit is not null
