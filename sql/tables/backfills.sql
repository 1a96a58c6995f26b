-- One row per backfill whose rows are in an archive.
--
-- backfill_id: The id that `--undo` takes.
-- path: Its files.
-- started_at: When it began.
-- rows_read: The rows that it read.
-- model_id: The model whose labels its items have.
select source, backfill_id, path, started_at, rows_read, model_id
from lake_backfills
order by source, started_at
