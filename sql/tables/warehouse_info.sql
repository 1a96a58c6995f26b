-- One row: the format of this file, the run that published it, and the settings that shaped its tables.
select format_version, mathtag_version, run_id, model_id, top_k, review_below, alpha, threshold, target_precision
from lake_info
