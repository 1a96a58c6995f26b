-- One row per score that a rater gave to a missed label of an experiment.
--
-- pair_key: The `key` of its row in the sheet, which stands for a text and a label.
-- code: The label.
-- texstr: Of the label against the nearest reference, at an alpha of 0.5.
-- rater: From the sheet, or else its file's name.
-- rating: From 1 to 5.
select experiment_id, method, kind, pair_key, rank, code, texstr, rater, rating
from lake_experiment_ratings
