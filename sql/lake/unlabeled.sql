-- One row per (text, kind, grade) that the model has not labeled.
select content_key, any_value(kind) as kind, any_value(text) as text, any_value(grade) as grade
from lake_items
anti join lake_predictions using (content_key)
where content_key is not null
group by content_key
order by content_key
