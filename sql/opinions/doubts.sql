-- One row per item that needs review by the model's word, or that has no label yet.
select
    source, position, kind, title, text, grade, unit, codes, probabilities, flag, model_id,
    $keeps_reason as keeps_reason
from lake_labels
anti join (from lake_decisions where status = 'current') using (source, item_id)
where doubt is not null and content_key is not null
