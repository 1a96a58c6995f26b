-- One row per missed label of a method that raters are to score, for a fixed sample of the texts still in `items`.
with missed as (
    from pairs where experiment_id = $experiment_id and method = $method
),

texts as (
    select distinct md5(text) as text_hash, text
    from items
    where md5(text) in (select text_hash from missed)
    order by text_hash
    limit $max_texts
)

select
    text,
    code,
    description as wording,
    cast(null as text) as rating,
    cast(null as text) as rater,
    pair_key as key
from missed
inner join texts using (text_hash)
inner join standards using (code)
order by pair_key
