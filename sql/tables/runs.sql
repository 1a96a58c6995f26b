-- One row per run, failed ones included.
select
    run_id,
    command,
    started_at,
    finished_at,
    outcome,
    error,
    model_id,
    rows_read,
    items,
    repeats,
    rejects,
    texts_labeled,
    mathtag_version,
    items_added,
    items_removed,
    labels_changed,
    failed_sources
from lake_runs
order by started_at
