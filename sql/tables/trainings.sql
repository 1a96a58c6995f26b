-- One row per attempt to train a model, with why it was made and what became of it.
select run_id, "at" as finished_at, reason, outcome, message, model_id, cast(comparison as json) as comparison
from lake_trainings
order by finished_at
