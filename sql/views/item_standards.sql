-- One row per item and accepted label: each of its reference labels, else the model's best candidate.
select source, item_id, unnest(reference_codes) as code, 'reference' as label_origin
from items

union all

select source, item_id, code, label_origin
from labeled_items
where label_origin = 'prediction'
