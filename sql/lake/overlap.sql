-- One row: how a source's items compare with those that it had.
select
    count(old_items.item_id) as old_items,
    count(new_items.item_id) as new_items,
    count(*) filter (old_items.item_id = new_items.item_id) as same_ids,
    count(*) filter (old_items.content_key != new_items.content_key) as edited,
    count(*) filter (len(old_items.reference_codes) > 0) as old_labeled,
    count(*) filter (len(new_items.reference_codes) > 0) as new_labeled
from old_items
full join new_items on old_items.item_id = new_items.item_id
