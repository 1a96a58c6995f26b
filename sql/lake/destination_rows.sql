-- One row per item, as a destination's table has it. The kept columns follow, from `metadata`.
select
    source,
    item_id,
    code,
    label_origin,
    probability,
    needs_review,
    run_id,
    array_to_string(codes, ';') as standards,
    part,
    predicted_code,
    review_reason,
    model_id,
    array_to_string(crosswalk_codes, ';') as crosswalk_codes,
    metadata
from exported_rows
