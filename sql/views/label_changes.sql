-- One row per item and run that changed its label. `label_history` also lists added and removed items.
--
-- cause: What changed: the `text` (or title, or grade), the item's `unit` or other items in it, the `model` (or
--   release), a `second_opinion`, a `review`, a `related_review` in its unit or template, or a `reference` label.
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
