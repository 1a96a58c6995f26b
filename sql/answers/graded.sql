-- One row per marked answer that the head learns from: a sample, whatever the order of the rows. The highest mark is
-- full credit.
with scale as (
    select least(0, min(mark)) as lowest, max(mark) as highest from measured where reason is null
)

select features, (mark - lowest) / (highest - lowest) as credit, topic, answer_id, position
from measured
cross join scale
where mark is not null and features is not null and highest > lowest
order by md5(concat_ws(' ', answer_id, content_key)), mark
limit $max_marks
