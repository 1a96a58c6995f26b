-- One row per item, as `mathtag export` writes it.
select
    source,
    item_id,
    code,
    all_codes as codes,
    label_origin,
    predicted_code,
    probability,
    needs_review,
    model_id,
    kind,
    text,
    item_metadata as metadata,
    code_part as part,
    crosswalk_codes,
    review_reason,
    run_id
from labeled_items
