-- One row per metric of a model, on one kind of item in one split, with its 95% interval.
select model_id, run_id, split, kind, metric, value, low, high, n
from lake_evaluations
