-- One row per raw row that cleans just as one of the source's last rows did, with the position of that one.
with old_keys as (
    select
        md5_number(
            to_json([text, title, unit, kind, standards, weak_standards, grade, split, channel, problem])
        ) as key,
        min(position) as old_position
    from old_raw
    group by key
)

select position, old_position
from new_raw
inner join old_keys
    on key = md5_number(to_json([text, title, unit, kind, standards, weak_standards, grade, split, channel, problem]))
