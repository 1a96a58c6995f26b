-- Gives the published items of a source the places where they now stand.
update items
set location = source_items.location
from source_items
where
    items.source = source_items.source and items.item_id = source_items.item_id
    and items.location != source_items.location
