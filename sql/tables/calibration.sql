-- One row per kind: when the current model's predictions need review.
--
-- calibrated_on: `validation`; `starter`, where those rows were too few; or `nothing`, where the starter's does not
--   fit the model either.
-- validation_rows: The labeled validation rows that the model had of this kind.
select kind, review_below, calibrated_on, validation_rows, review_below_with_grade
from lake_calibration
where is_current
