-- One row per item of a source that is new, gone, or has another label than at the last publish.
-- A label is an item's first reference label, else the model's best candidate.
with moved as materialized (
    select
        item_id,
        old_items.content_key as old_key,
        new_items.content_key as new_key,
        old_items.reference_codes[1] as old_reference,
        new_items.reference_codes[1] as new_reference
    from old_items
    full join new_items using (item_id)
    where $relabeled or old_key is distinct from new_key or old_reference is distinct from new_reference
),

old_labels as (
    select content_key as old_key, codes[1] as old_prediction from old_predictions
),

new_labels as (
    select content_key as new_key, codes[1] as new_prediction from new_predictions
)

select
    $source as source,
    item_id,
    $run_id as run_id,
    case
        when old_key is null then 'added'
        when new_key is null then 'removed'
        when old_reference is distinct from new_reference then 'reference'
        when old_key != new_key then 'text'
        else 'model'
    end as cause,
    coalesce(old_reference, old_prediction) as old_code,
    coalesce(new_reference, new_prediction) as code,
    old_reference is not null as had_reference
from moved
left join old_labels using (old_key)
left join new_labels using (new_key)
where old_code is distinct from code and ($with_removed or new_key is not null)
