-- One row per item and run that added, removed or relabeled it, or changed its review. It starts after a source's first
-- labels. A YouTube API source keeps only its latest changes, without removals, and an archive only its reviews.
--
-- cause: `added`, `removed`, `reference`, `text`, `unit`, `model`, `second_opinion` or `review`.
select source, item_id, run_id, cause, old_code, code
from lake_changes
