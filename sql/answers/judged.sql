-- One row per input row of an answers source. An answer is known by its question and its id, since the id may be a
-- student's. One that comes again is a repeat if its texts are the same, and then its last mark counts; else a reject.
with named as (
    select * replace (coalesce(answer_id, cast(position as text)) as answer_id) from raw_answers
),

firsts as (
    select
        answer_id,
        topic,
        min(position) as first_position,
        arg_min(content_key, position) as first_key,
        arg_min(location, position) as first_location
    from named
    where reason is null
    group by answer_id, topic
    having count(*) > 1
),

marks as (
    select answer_id, topic, arg_max(mark, position) as last_mark
    from named
    inner join firsts using (answer_id, topic)
    where content_key = first_key
    group by answer_id, topic
)

select
    named.* replace (
        case
            when reason is null and content_key != first_key
                then 'duplicate id with a different answer or reference: first seen at ' || first_location
            else reason
        end as reason,
        coalesce(last_mark, mark) as mark
    ),
    coalesce(position > first_position, false) as is_repeat
from named
left join firsts using (answer_id, topic)
left join marks using (answer_id, topic)
