-- One row per source and value of `items_left`, for the last run with changes that `label_history` does not list.
--
-- items_left: Whether items may have been removed: by a drop, a rename, an undo, a YouTube refresh, a run without a
--   model, or damage. False for a source's first labels and an archive's new rows or labels.
select source, run_id, items_left
from lake_gaps
