-- One row per kind, metric and pair of methods in an experiment: the lead of TAPT or of the default over another.
--
-- metric: `acc_at_1` or `acc_at_3`.
-- against: The other method.
-- difference: `method` less `against`, in the mean of their seeds.
-- p_value: Of a two-sided paired t-test on the test rows, with the rows of a template family taken together.
select experiment_id, kind, metric, method, against, difference, p_value
from lake_experiment_comparisons
