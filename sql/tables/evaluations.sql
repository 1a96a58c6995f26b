-- One row per model, split, kind and metric, as last measured on up to 50,000 rows.
--
-- split: `validation` or `test`.
-- kind: A kind of content, or `all`.
-- metric: The metric's name, such as `acc_at_1`, `acc_at_3` or `ece`.
-- value: The metric's value.
-- n: The number of rows measured.
select model_id, run_id, split, kind, metric, value, low, high, n
from lake_evaluations
