-- One row per source, kind, standard, origin and confidence, and in an archive per backfill too. It feeds
-- `standard_coverage`, which is easier to read.
with labels as materialized (
    select
        source,
        kind,
        unnest(
            coalesce(decided.codes, nullif(reference_codes, []), [coalesce(second_code, lake_labels.codes[1])])
        ) as code,
        further_codes,
        case
            when decided.codes is not null then 'review'
            when len(reference_codes) > 0 then 'reference'
            when second_code is not null then 'second_opinion'
            else 'prediction'
        end as label_origin,
        label_origin in ('review', 'reference') or coalesce(is_accepted, doubt is null) as is_confident
    from lake_labels
    left join (select source, item_id, codes[1] as second_code, is_accepted from lake_opinions) using (source, item_id)
    left join (select source, item_id, codes from reviews where status = 'current') as decided using (source, item_id)
),

with_further as (
    select source, kind, code, label_origin, is_confident from labels
    union all
    select source, kind, unnest(list_filter(further_codes, lambda further: further != code)), label_origin, false
    from labels
    where label_origin = 'prediction'
)

select source, kind, code, label_origin, is_confident, count(*) as items
from with_further
where code is not null
group by all
