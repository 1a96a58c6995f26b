-- One row per kind: when the current model's predictions need review.
--
-- calibrated_on: `validation`; `starter`, where those rows were too few; or `nothing`, for a model of format 1.
-- validation_rows: The labeled validation rows that the model had of this kind.
select kind, review_below, calibrated_on, validation_rows
from lake_calibration
where is_current
