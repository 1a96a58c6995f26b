-- One row per item, with its model's candidates, and why the first of them is in doubt, if it is.
select
    lake_candidates.*,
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
from lake_candidates
cross join (select target_precision from lake_info)
left join lake_calibration
    on lake_candidates.kind = lake_calibration.kind and lake_candidates.model_id = lake_calibration.model_id
