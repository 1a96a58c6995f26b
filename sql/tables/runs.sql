-- One row per run, with the counts that it reached. A backfill counts only its own rows. A run that did not publish
-- appears after the next publish, unless it stopped at unreadable settings or a newer format.
--
-- command: The command, such as `run`, `train`, `backfill` or `review`.
-- outcome: `published`, `staged` (ended without publishing), `failed`, `blocked` (exit 3), `refused` (another run held
--   the lock), `interrupted`, `killed` or `running`.
-- error: The first line of its error.
-- texts_labeled: The number of distinct texts that a model had to read.
-- items_added: The number of new items.
-- items_removed: The number of items that were removed.
-- labels_changed: The number of items that stayed and got another label.
-- failed_sources: The sources that kept their last good rows.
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
