-- One row per item that a run added, removed or gave another label, after its source's first labels.
select source, item_id, run_id, cause, old_code, code
from lake_changes
