-- One row per phrase that many of a source's template families share: a sentence, or a part of a title.
-- A family counts once, since its variants share every phrase. A large source is judged by a sample, and a long
-- text by its two ends.
with firsts as (
    select source, min(position) as position
    from lake_items
    group by source, family
    qualify row_number() over (partition by source order by family) <= $sample
),

sampled as materialized (
    select
        source,
        kind,
        position,
        list_filter(
            regexp_extract_all(
                case when len(text) > 4000 then left(text, 2000) || '. ' || right(text, 2000) else text end,
                case when kind = 'title' then '(?:[^-–—•|:()\[\]]|\b-\b)+' else '(?:[^.?!:]|\.\b)+' end
            ),
            lambda part: trim(part) != ''
        ) as parts
    from lake_items
    semi join firsts using (source, position)
),

phrases as (
    select source, kind, position, trim(unnest(parts)) as phrase
    from sampled
    where len(parts) > 1
),

counted as (
    select source, min(phrase) as phrase, count(distinct position) as families, bool_or(kind = 'title') as in_titles
    from phrases
    group by source, lower(phrase)
    having families >= 5
)

select source, phrase, families, families / all_families as share
from counted
inner join (select source, count(*) as all_families from firsts group by source) using (source)
where share >= 0.005 and regexp_matches(phrase, case when in_titles then '\pL{4}' else '(\pL{2,}\PL+){2}\pL{2}' end)
qualify row_number() over (partition by source order by families desc, lower(phrase)) <= $most
order by source, families desc, phrase
