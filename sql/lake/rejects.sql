-- One row per input row of a source that is neither an item nor a repeat of one.
select $source as source, item_id, position, location, reason, raw_text as text
from cleaned
where reason is not null

union all

select
    $source as source,
    item_id,
    position,
    location,
    'duplicate id with a different text or kind: first seen at ' || first_location as reason,
    text
from cleaned
inner join shared_ids using (item_id)
where reason is null and (text != first_text or kind != first_kind)

order by position
