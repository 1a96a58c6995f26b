-- One row per missed label of a method that raters are to score, for a seeded sample of the texts still in `items`.
with texts as (
    select distinct md5(text) as text_hash, text
    from items
    where md5(text) in (select text_hash from pairs where method = $method)
    order by text_hash
    limit $most
)

select
    text,
    code,
    description as wording,
    cast(null as text) as rating,
    cast(null as text) as rater,
    pair_key as key
from pairs
inner join texts using (text_hash)
inner join standards using (code)
where method = $method
order by pair_key
