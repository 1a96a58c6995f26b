-- One row per kind, with the current model's review thresholds.
--
-- calibrated_on: `validation`; `starter`, if there were too few validation rows; or `nothing`, if the starter model's
--   calibration does not suit this model either.
-- validation_rows: The number of labeled validation rows of this kind.
select kind, review_below, calibrated_on, validation_rows, review_below_with_grade
from lake_calibration
where is_current
