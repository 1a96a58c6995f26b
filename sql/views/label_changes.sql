-- One row per item whose label a run changed. `label_history` also has the items that came and went.
--
-- old_code: The label before. Null if a reviewer had found that no standard fits.
-- code: The label after, likewise.
-- cause: `text` for an edit, `model` for another model or release, `review` for a decision that came or stopped counting,
--   or `reference` for another reference label.
-- texstr: How near the two labels are, from 0 to 1. Under 0.5, they are not neighbors.
-- changed_at: When the run published.
select
    history.source,
    history.item_id,
    history.old_code,
    history.code,
    history.cause,
    standard_similarity.texstr,
    history.run_id,
    runs.finished_at as changed_at
from label_history as history
left join runs on history.run_id = runs.run_id
left join standard_similarity
    on history.old_code = standard_similarity.reference_code and history.code = standard_similarity.code
where history.cause not in ('added', 'removed') and history.old_code is distinct from history.code
