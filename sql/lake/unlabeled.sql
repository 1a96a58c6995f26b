-- One row per (title and text, kind, grade) that the model has not labeled.
select distinct on (content_key) content_key, kind, title, text, grade
from lake_items
anti join lake_predictions using (content_key)
where content_key is not null
order by content_key
