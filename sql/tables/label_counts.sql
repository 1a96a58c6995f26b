-- One row per source and kind (in an archive, per backfill too).
--
-- items: How many items it has.
-- needs_review: How many of them need review.
select
    source,
    lake_items.kind,
    lake_predictions.model_id,
    count(*) as items,
    count(*) filter (
        decided.codes is null and coalesce(flag is not null or probabilities[1] < review_below, true)
    ) as needs_review
from lake_items
left join (select source, item_id, codes from reviews where status = 'current') as decided using (source, item_id)
left join lake_predictions using (content_key)
left join model_calibration
    on lake_items.kind = model_calibration.kind and lake_predictions.model_id = model_calibration.model_id
group by all
