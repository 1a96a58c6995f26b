-- One row, which names the run that published this file, the current model, and the settings that shaped the tables.
--
-- format_version: The version of this file's format.
-- top_k: The number of candidates kept for an item.
-- review_below: The highest threshold in `calibration`.
-- target_precision: The share of accepted labels that should be right. Null if `label.review_below` is set.
-- inventory: What the file held when it was published, so that the next publish can detect edits.
select format_version, mathtag_version, run_id, model_id, top_k, review_below, alpha, threshold, target_precision
from lake_info
