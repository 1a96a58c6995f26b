-- One row per source and last change of a sort that `label_history` does not list item by item.
--
-- run_id: The run that made the change.
-- items_left: False for a source's first labels, and for an archive's new rows or labels. True if items may have left
--   unlisted: by a drop, a rename, an undo, a refresh from YouTube's API, before the first model, or with damaged files.
select source, run_id, items_left
from lake_gaps
