-- One row per phrase that many of a source's template families share: a sentence, or a part of a title.
-- A family counts once, since its variants share every phrase. A large source is judged by a sample.
with sampled as (
    select source, arg_min(kind, position) as kind, arg_min(left(text, 5000), position) as text
    from lake_items
    semi join (
        from (select distinct source, family from lake_items)
        qualify row_number() over (partition by source order by family) <= $sample
    ) using (source, family)
    group by source, family
),

parted as (
    select
        *,
        count(*) over (partition by source) as all_families,
        string_split_regex(
            text,
            case when kind = 'title' then '\s*\|\s*|\s[-–—•]\s|:\s|[()\[\]]' else '[.?!:]+(\s+|$)' end
        ) as parts
    from sampled
),

phrases as (
    select distinct source, kind, text, all_families, trim(part) as phrase
    from parted, unnest(parts) as each_part(part)
    where len(list_filter(parts, lambda one: trim(one) != '')) > 1
)

select source, min(phrase) as phrase, count(*) as families, count(*) / any_value(all_families) as share
from phrases
where regexp_matches(phrase, case when kind = 'title' then '\pL{4}' else '(\pL{2,}\PL+){2}\pL{2}' end)
group by source, lower(phrase)
having families >= 5 and share >= 0.005
qualify row_number() over (partition by source order by families desc, lower(phrase)) <= $most
order by source, families desc, phrase
