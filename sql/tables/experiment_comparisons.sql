-- One row per experiment, kind, metric and pair of methods compared.
--
-- metric: `acc_at_1` or `acc_at_3`.
-- against: The method that `method` is compared with.
-- difference: The lead of `method` over `against`, averaged over the seeds.
-- p_value: The p-value of a two-sided paired t-test, with test rows clustered by template family.
select experiment_id, kind, metric, method, against, difference, p_value
from lake_experiment_comparisons
