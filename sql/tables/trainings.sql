-- One row per attempt to train a model.
--
-- finished_at: When it ended.
-- reason: Why it was made.
-- outcome: `promoted`, `rejected`, `undecided` or `failed`.
-- message: Why it ended so.
-- model_id: The new model. Null if it failed.
-- comparison: Acc@1 of the current and the new model for each kind, as JSON.
select run_id, "at" as finished_at, reason, outcome, message, model_id, cast(comparison as json) as comparison
from lake_trainings
order by finished_at
