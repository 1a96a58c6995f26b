-- One row per source, kind and standard with content (in an archive, per backfill too). `standard_coverage` is easier
-- to read.
--
-- items: How many items have the standard as one of their accepted labels.
with labels as (
    select
        source,
        lake_items.kind,
        unnest(coalesce(decided.codes, nullif(reference_codes, []), lake_predictions.codes[1:1])) as code,
        case
            when decided.codes is not null then 'review'
            when len(reference_codes) > 0 then 'reference'
            else 'prediction'
        end as label_origin,
        label_origin != 'prediction' or (flag is null and probabilities[1] >= review_below) as is_confident
    from lake_items
    left join (select source, item_id, codes from reviews where status = 'current') as decided using (source, item_id)
    left join lake_predictions using (content_key)
    left join model_calibration
        on lake_items.kind = model_calibration.kind and lake_predictions.model_id = model_calibration.model_id
)

select source, kind, code, label_origin, is_confident, count(*) as items
from labels
group by all
