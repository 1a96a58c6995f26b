-- The first candidate of each of the `moved_items`, and the wording of those that are edited or gone.
create temp table {age}_labels as
select item_id, codes[1] as {age}_prediction from {age}_candidates semi join moved_items using (item_id);

create temp table {age}_wordings as
select item_id, concat_ws(' ', title, text) as {age}_wording
from {age}_items
semi join (from moved_items where old_key is distinct from new_key and old_key is not null) using (item_id);
