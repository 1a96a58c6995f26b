-- One row per source, kind, standard, origin and confidence, and in an archive per backfill too. It feeds
-- `standard_coverage`, which is easier to read.
with labels as (
    select
        source,
        kind,
        unnest(
            coalesce(decided.codes, nullif(reference_codes, []), [coalesce(second_code, lake_labels.codes[1])])
        ) as code,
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
)

select source, kind, code, label_origin, is_confident, count(*) as items
from labels
where code is not null
group by all
