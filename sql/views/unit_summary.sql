-- One row per source, grade and unit.
--
-- grade: The grade of the unit's items.
-- unit: As `items.unit`.
-- confident: How many of its items have a reviewer's label, a reference label, or another that needs no review.
-- codes: The standards of its items, the most frequent first.
-- code_items: For each of those, the number of items.
with by_code as (
    select
        source,
        grade,
        unit,
        code,
        count(*) as items,
        count(*) filter (label_origin in ('review', 'reference') or not needs_review) as confident
    from labeled_items
    inner join (select source, item_id, grade, unit from items where unit is not null) using (source, item_id)
    group by all
)

select
    source,
    grade,
    unit,
    cast(sum(items) as bigint) as items,
    cast(sum(confident) as bigint) as confident,
    coalesce(list(code order by by_code.items desc, code) filter (code is not null), []) as codes,
    coalesce(list(by_code.items order by by_code.items desc, code) filter (code is not null), []) as code_items
from by_code
group by source, grade, unit
-- "Unit 10" comes after "Unit 9".
order by
    source,
    grade != 'K',
    try_cast(grade as integer),
    grade,
    regexp_replace(regexp_replace(unit, '(\d+)', '00000\1', 'g'), '0*(\d{6})', '\1', 'g')
