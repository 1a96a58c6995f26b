-- One row per text among the items that has a prediction, in any of several files. The earliest run's is taken.
select content_key, codes, probabilities, flag, model_id, run_id, has_confidence, further_codes, parts
from lake_predictions
semi join lake_items using (content_key)
qualify row_number() over (partition by content_key order by run_id) = 1
