-- One row per backfill whose rows are in an archive.
--
-- backfill_id: The id that `mathtag backfill --undo` takes.
-- path: The files that it read.
select source, backfill_id, path, started_at, rows_read, model_id
from lake_backfills
order by source, started_at
