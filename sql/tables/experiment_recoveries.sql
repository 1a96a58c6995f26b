-- One row per experiment, method, kind, alpha and threshold: how many of the first seed's misses TEXSTR recovers.
--
-- misses: The number of test rows with no right label among their three candidates.
-- recovered: The share of those rows that have a recovered candidate.
-- recovered_by_chance: That share if the candidates were three random wrong labels.
select experiment_id, method, kind, alpha, threshold, misses, recovered, recovered_by_chance
from lake_experiment_recoveries
