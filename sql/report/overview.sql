-- One row: the published run, its model and settings, and how many items need review.
select
    run_id,
    model_id,
    review_below,
    target_precision,
    alpha,
    threshold,
    (select coalesce(sum(needs_review), 0) from label_counts) as needs_review
from warehouse_info
