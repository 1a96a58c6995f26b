-- One row per run, up to the one that published this file. It has the counts that it had reached, and a backfill's are
-- of its own rows. A run that did not publish enters with the next publish; one that stopped at unreadable settings or
-- a newer format never does.
--
-- run_id: Its id.
-- command: Such as `run`, `train`, `backfill` or `review`.
-- started_at: When it began.
-- finished_at: When it ended.
-- outcome: `published`, `staged` (it left the warehouse alone), `failed`, `blocked` (exit 3), `refused` (another run
--   held the project), `interrupted`, `killed` or `running`.
-- error: The first line of its error.
-- model_id: The current model, or a backfill's.
-- rows_read: Rows of its sources.
-- items: Those that are items.
-- repeats: Those that repeat one.
-- rejects: Those that were not kept.
-- texts_labeled: Distinct texts that a model had to read.
-- items_added: Items that came.
-- items_removed: Items that went.
-- labels_changed: Items that stayed, and got another label.
-- failed_sources: Those that kept their last good rows.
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
