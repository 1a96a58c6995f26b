-- What has become of this item's label over time?
--
-- source: The item's source.
-- item_id: Its id.
select finished_at, cause, old_code, code, run_id
from label_history
inner join runs using (run_id)
where source = $source and item_id = $item_id
order by finished_at
