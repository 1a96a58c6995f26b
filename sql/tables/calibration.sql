-- One row per kind: the first probability below which its items need review, and the rows that this rests on.
select kind, review_below, calibrated_on, validation_rows
from lake_calibration
where is_current
