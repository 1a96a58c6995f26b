-- One row per item that a downstream catalog must add, update or remove. With `$whole`, a source gives all its items.
with moved as (
    select source, item_id, arg_min(cause, finished_at) = 'added' as is_new
    from label_history
    inner join runs using (run_id)
    where finished_at > $since and list_contains($sources, source) and not list_contains($whole, source)
    group by source, item_id
),

several as (
    select source, item_id, codes from reviews where status = 'current'
)

select
    case when coalesce(is_new, true) then 'added' else 'changed' end as change,
    source,
    item_id,
    labeled_items.code,
    coalesce(several.codes, nullif(reference_codes, []), list_filter([code], lambda one: one is not null)) as codes,
    label_origin,
    predicted_code,
    probability,
    needs_review,
    model_id,
    labeled_items.kind,
    labeled_items.text,
    item_metadata as metadata
from labeled_items
inner join (select source, item_id, reference_codes from items) using (source, item_id)
left join several using (source, item_id)
left join moved using (source, item_id)
where is_new is not null or list_contains($whole, source)

union all by name

select 'removed' as change, source, item_id
from moved
anti join items using (source, item_id)
where not is_new
