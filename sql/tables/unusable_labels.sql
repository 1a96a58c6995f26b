-- One row per written label that names no standard. Its item is kept without it.
--
-- label: As it was written.
-- reason: Why it names none.
select source, item_id, location, unusable.label, unusable.reason
from (select source, item_id, location, unnest(unusable_labels) as unusable from lake_items)
