-- How has this item's label changed over time?
--
-- source: The item's source.
-- item_id: The item's id.
select finished_at, cause, old_code, code, run_id
from label_history
inner join runs using (run_id)
where source = $source and item_id = $item_id
order by finished_at
