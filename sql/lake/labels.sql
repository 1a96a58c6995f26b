-- One row per item, with its model's candidates, and the one rule for when the first of them is in doubt.
select
    lake_items.*,
    lake_predictions.* exclude (content_key),
    -- Probabilities stored in format 5 run high. So discounted, they keep to the targets on the public data.
    if(has_confidence or target_precision is null, 1, 0.89) as discount,
    case
        when codes is null then 'unlabeled'
        when flag is not null then flag
        when probabilities[1] * discount < if(grade is null, review_below, review_below_with_grade) then 'unsure'
    end as doubt
from lake_items
cross join (select target_precision from lake_info)
left join lake_predictions using (content_key)
left join lake_calibration
    on lake_items.kind = lake_calibration.kind and lake_predictions.model_id = lake_calibration.model_id
