-- One row per method, kind, alpha and threshold in an experiment: what TEXSTR recovers of the first seed's misses.
--
-- alpha: TEXSTR's weight on the wording.
-- threshold: What a candidate must score over. One that comes after the reference never counts.
-- misses: Test rows with no right label among their three candidates.
-- recovered: The share of those with a candidate that counts.
-- recovered_by_chance: The same, were the candidates three random wrong labels.
select experiment_id, method, kind, alpha, threshold, misses, recovered, recovered_by_chance
from lake_experiment_recoveries
