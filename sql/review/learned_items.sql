-- One row per item, as training and evaluation see it: a reviewer's labels stand in the place of its reference labels.
-- A test row that has none gains them only from a random sample, since the queue's hard cases would skew the figures.
-- An accepted second opinion is a weak label, which `items` keeps only for a training row without a reference label.
select
    stored_items.* replace (
        case
            when decided.is_sample or decided.split != 'test' or len(reference_codes) > 0
                then coalesce(decided.codes, reference_codes)
            else reference_codes
        end as reference_codes,
        coalesce(decided.parts, reference_parts) as reference_parts,
        case when decided.codes is not null then [] else coalesce(second_codes, weak_codes) end as weak_codes
    )
from stored_items
left join (
    select source, item_id, codes[1:1] as second_codes from lake_opinions where is_accepted
) using (source, item_id)
left join (
    select source, item_id, codes, parts, is_sample, split
    from lake_decisions
    inner join lake_item_splits using (source, item_id)
    where status = 'current'
) as decided using (source, item_id)
