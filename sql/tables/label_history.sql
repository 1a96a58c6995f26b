-- One row per item that a run added, removed or gave another label, or whose review came or lapsed. It starts after a
-- source's first labels; `history_gaps` says what it lacks. A source from YouTube's API has only its latest changes,
-- without removals, and an archive only its reviews.
--
-- cause: `added`, `removed`, `reference`, `text`, `model` or `review`.
-- old_code: The label before.
-- code: The label after.
select source, item_id, run_id, cause, old_code, code
from lake_changes
