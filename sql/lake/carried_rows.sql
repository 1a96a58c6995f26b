-- One cleaned row per row of `same_rows`: what cleaning made of the old row, in the new row's place.
select
    new_raw.position,
    new_raw.location,
    new_raw.item_id,
    new_raw.metadata,
    old_cleaned.* exclude (position, location, item_id, metadata)
from same_rows
inner join new_raw on same_rows.position = new_raw.position
inner join old_cleaned on same_rows.old_position = old_cleaned.position
