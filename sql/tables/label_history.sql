-- One row per item and run that added, removed, edited or relabeled it, or changed its review. It starts after a
-- source's first labels. A YouTube API source keeps only its latest changes, without removals or old texts, and an
-- archive only its reviews.
--
-- cause: `added`, `removed`, `reference`, `text`, `unit`, `model`, `second_opinion`, `review` or `related_review`.
-- old_text: The cleaned title and text before an edit or a removal.
select source, item_id, run_id, cause, old_code, code, old_text
from lake_changes
