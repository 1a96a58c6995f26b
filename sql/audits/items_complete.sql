-- Audit: one row per item without an id, a text or a split. Must be empty.
select source, item_id
from items
where coalesce(item_id, '') = '' or coalesce(text, '') = '' or split is null
