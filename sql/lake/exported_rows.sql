-- One row per item, as `mathtag export` writes it.
select
    source,
    item_id,
    labeled_items.code,
    coalesce(decided.codes, nullif(reference_codes, []), list_filter([code], lambda one: one is not null)) as codes,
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
left join (select source, item_id, codes from reviews where status = 'current') as decided using (source, item_id)
