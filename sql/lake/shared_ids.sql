-- One row per id that several usable rows of a source carry, with the first of those rows.
select
    item_id,
    min(position) as first_position,
    arg_min(location, position) as first_location,
    arg_min(text, position) as first_text,
    arg_min(kind, position) as first_kind
from cleaned
where
    reason is null
    and item_id in (select item_id from cleaned where reason is null group by item_id having count(*) > 1)
group by item_id
