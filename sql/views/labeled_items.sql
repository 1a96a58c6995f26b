-- One row per item, with its label: its first reference label, else the model's best candidate.
-- `runner_up_texstr` compares the two best candidates: when it is high, they are neighbors.
select
    items.source,
    items.item_id,
    items.kind,
    items.text,
    coalesce(items.reference_codes[1], best.code) as code,
    case
        when len(items.reference_codes) > 0 then 'reference'
        when best.code is not null then 'prediction'
    end as label_origin,
    best.code as predicted_code,
    best.probability,
    coalesce(best.flag is not null or best.probability < calibration.review_below, true) as needs_review,
    standard_similarity.texstr as runner_up_texstr,
    items.depends_on_image,
    best.model_id,
    best.run_id,
    case
        when best.code is null then 'unlabeled'
        when best.flag is not null then best.flag
        when best.probability < calibration.review_below then 'unsure'
    end as review_reason
from items
left join (select * from predictions where rank = 1) as best
    on items.source = best.source and items.item_id = best.item_id
left join model_calibration as calibration on items.kind = calibration.kind and best.model_id = calibration.model_id
left join (select * from predictions where rank = 2) as runner_up
    on items.source = runner_up.source and items.item_id = runner_up.item_id
left join standard_similarity
    on best.code = standard_similarity.reference_code and runner_up.code = standard_similarity.code
