-- One row per backfill whose rows are in an archive.
select source, backfill_id, path, started_at, rows_read, model_id
from lake_backfills
order by source, started_at
