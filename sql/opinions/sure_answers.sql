-- One row per kind, and one without a kind for all: the sure answers that a review or a reference label can check, and
-- how many of them are wrong. An answer counts once, however many items share it.
with checked as (
    select
        kind,
        avg(if(list_contains(coalesce(decided.codes, reference_codes), lake_opinions.codes[1]), 0, 1)) as miss
    from lake_opinions
    left join (from lake_decisions where status = 'current') as decided using (source, item_id)
    where is_sure and len(lake_opinions.codes) > 0 and (decided.codes is not null or len(reference_codes) > 0)
    group by kind, question
)

select kind, count(*) as checked, coalesce(sum(miss), 0) as misses
from checked
group by rollup (kind)
