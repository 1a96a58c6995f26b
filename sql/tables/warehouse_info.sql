-- One row: the format of this file, the run that published it, and the settings that shaped its tables.
--
-- format_version: The format of this file.
-- run_id: The run that published it.
-- model_id: The current model.
-- top_k: How many predictions an item has.
-- review_below: The highest of the kinds' thresholds in `calibration`.
-- alpha: TEXSTR's weight on the standards' wording.
-- threshold: The TEXSTR above which a miss counts as recovered.
-- target_precision: The share of accepted labels that should be right. Null where `label.review_below` is set.
-- inventory: What the file held when it was published, by which a publish notices someone's work in it.
select format_version, mathtag_version, run_id, model_id, top_k, review_below, alpha, threshold, target_precision
from lake_info
