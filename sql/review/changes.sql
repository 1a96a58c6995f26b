-- One row per item that a run of `review import` has decided, with its label before and after.
select source, item_id, decisions.run_id, 'review' as cause, code as old_code, codes[1] as code, true as had_reference
from decisions
inner join labeled_items using (source, item_id)
where decisions.status = 'current' and decisions.run_id = $run_id
