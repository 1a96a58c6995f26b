-- How many ids in `seen` have more than one text, with the first such id and the places of its first two texts.
with texts as (
    select item_id, min(position) as position, arg_min(location, position) as location
    from seen
    where item_id in (select item_id from seen group by item_id having min(text_hash) != max(text_hash))
    group by item_id, text_hash
),

ids as (
    select item_id, min(position) as position, min_by(location, position, 2) as locations
    from texts
    group by item_id
)

select count(*) as clashing_ids, arg_min({ 'id': item_id, 'locations': locations }, position) as first_clash
from ids
