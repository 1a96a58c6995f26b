-- One row per file without a last line break whose last row is only the start of a row that the source had.
with last_rows as materialized (
    select arg_max(new_raw, position) as stump
    from new_raw
    inner join (select unnest($places) as place) on regexp_replace(location, ':\d+$', '') = place
    group by place
),

-- Without a column of ids, a stump has another id than its whole row, and only the same place.
pairs as (
    select stump, old_raw as whole from last_rows inner join old_raw on stump.item_id = old_raw.item_id
    union all
    select stump, old_raw from last_rows inner join old_raw on stump.location = old_raw.location
),

cells as (
    select
        stump.location,
        whole.position < (select max(position) from old_raw) as had_rows_after_it,
        [stump.text, stump.standards, stump.grade, stump.split, rtrim(stump.metadata, '"}')] as now,
        [whole.text, whole.standards, whole.grade, whole.split, rtrim(whole.metadata, '"}')] as before
    from pairs
)

select location
from cells
where list_bool_and(list_transform(now, lambda cell, place: starts_with(before[place], cell)))
    -- To empty a cell of the last row is an edit.
    and (
        had_rows_after_it
        or now = before
        or list_bool_or(list_transform(now, lambda cell, place: cell not in ('', before[place])))
    )
group by location
having not bool_or(now = before)
