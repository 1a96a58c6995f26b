-- How have the last twenty runs gone?
select started_at, command, outcome, finished_at - started_at as took, texts_labeled, labels_changed, error, run_id
from runs
order by started_at desc
limit 20
