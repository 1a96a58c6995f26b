-- The first rows of `last_night` of each sort, with their items' links.
with listed as (
    select
        *,
        row_number() over () as place,
        case
            when cause in ('added', 'removed') then cause
            when old_code is distinct from code then 'relabeled'
            else 'edited'
        end as sort
    from ({})
)

select listed.*, link_of(metadata, location) as link
from (from listed qualify row_number() over (partition by sort order by place) <= $most) as listed
left join (select source, item_id, metadata, location from items) using (source, item_id)
order by place
