-- One row per item of a source whose label or text may differ from those at the last publish.
with old_decided as (
    select item_id, codes as old_decision from old_decisions where status = 'current'
),

new_decided as (
    select item_id, codes as new_decision from new_decisions where status = 'current'
),

old_answered as (
    select item_id, codes[1] as old_opinion from old_opinions
),

new_answered as (
    select item_id, codes[1] as new_opinion from new_opinions
)

select
    item_id,
    old_items.content_key as old_key,
    new_items.content_key as new_key,
    old_items.reference_codes[1] as old_reference,
    new_items.reference_codes[1] as new_reference,
    old_decision,
    new_decision,
    old_opinion,
    new_opinion,
    old_decision is distinct from new_decision as redecided,
    coalesce(old_items.unit, new_items.unit) is not null as in_unit
from old_items
full join new_items using (item_id)
left join old_decided using (item_id)
left join new_decided using (item_id)
left join old_answered using (item_id)
left join new_answered using (item_id)
where
    $relabeled or $decisions_differ or in_unit or old_opinion is distinct from new_opinion
    or old_key is distinct from new_key or old_reference is distinct from new_reference
