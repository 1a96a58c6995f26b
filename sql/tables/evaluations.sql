-- One row per metric of a model on a kind and a split, as last measured, on up to 50,000 rows.
--
-- run_id: The run that measured it.
-- split: `validation` or `test`.
-- kind: A kind, or `all`.
-- metric: Such as `acc_at_1`, `acc_at_3` or `ece`.
-- value: The figure.
-- low: The lower end of its 95% interval, if it has one.
-- high: The upper end.
-- n: The rows that it rests on.
select model_id, run_id, split, kind, metric, value, low, high, n
from lake_evaluations
