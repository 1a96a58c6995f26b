-- One row: how a source's answers differ from its last ones.
select
    count(before.position) as old_items,
    count(now.position) as new_items,
    count(before.position + now.position) as same_ids,
    count(*) filter (before.content_key != now.content_key) as edited
from old_answers as before
full join new_answers as now using (answer_id, topic)
