-- One row per score that a rater gave to a wrong label from an experiment.
--
-- pair_key: The `key` in the rating sheet, which identifies a text and a label.
-- texstr: How near the label is to the nearest reference label, with an alpha of 0.5.
-- rater: The sheet's `rater` column, else its file name.
-- rating: The score, from 1 to 5.
select experiment_id, method, kind, pair_key, rank, code, texstr, rater, rating
from lake_experiment_ratings
