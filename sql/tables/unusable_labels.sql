-- One row per reference label that names no standard. Its item is kept without it.
--
-- label: The label as it was written.
-- reason: Why it names no standard.
select source, item_id, location, unusable.label, unusable.reason
from (select source, item_id, location, unnest(unusable_labels) as unusable from lake_items)
