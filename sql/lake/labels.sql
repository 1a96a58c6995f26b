-- One row per item, with its model's candidates, and why the first of them is in doubt, if it is.
select
    lake_items.*,
    lake_predictions.* exclude (content_key),
    case
        when codes is null then 'unlabeled'
        else reason_for_review(
            flag,
            comparable_probability(probabilities[1], has_confidence, target_precision),
            grade,
            review_below,
            review_below_with_grade
        )
    end as doubt
from lake_items
cross join (select target_precision from lake_info)
left join lake_predictions using (content_key)
left join lake_calibration
    on lake_items.kind = lake_calibration.kind and lake_predictions.model_id = lake_calibration.model_id
