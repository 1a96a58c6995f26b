-- One row per attempt to train a model.
--
-- reason: Why the training started.
-- outcome: `promoted`, `rejected`, `undecided` or `failed`.
-- message: Why it had that outcome.
-- model_id: The new model. Null if the training failed.
-- comparison: The Acc@1 of the current model and of the new one, for each kind.
select run_id, "at" as finished_at, reason, outcome, message, model_id, cast(comparison as json) as comparison
from lake_trainings
order by finished_at
