-- One row per item of a source that is new, gone or edited, or has another label or decision than at the last publish.
-- A label is a reviewer's first, else an item's first reference label, else the second opinion, else the first
-- candidate.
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
),

moved as materialized (
    select
        item_id,
        old_items.content_key as old_key,
        new_items.content_key as new_key,
        old_items.reference_codes[1] as old_reference,
        new_items.reference_codes[1] as new_reference,
        case
            when $with_removed and old_key is distinct from new_key
                then nullif(
                    concat_ws(' ', old_items.title, old_items.text), concat_ws(' ', new_items.title, new_items.text)
                )
        end as old_text,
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
),

old_labels as (
    select item_id, codes[1] as old_prediction from old_candidates
),

new_labels as (
    select item_id, codes[1] as new_prediction from new_candidates
)

select
    $source as source,
    item_id,
    $run_id as run_id,
    case
        when old_key is null then 'added'
        when new_key is null then 'removed'
        when old_reference is distinct from new_reference and not redecided then 'reference'
        when old_key != new_key then 'text'
        when redecided then 'review'
        when old_opinion is distinct from new_opinion then 'second_opinion'
        when $relabeled then 'model'
        when $decisions_differ and ($same_items or not in_unit) then 'related_review'
        else 'unit'
    end as cause,
    if(old_decision is null, coalesce(old_reference, old_opinion, old_prediction), old_decision[1]) as old_code,
    if(new_decision is null, coalesce(new_reference, new_opinion, new_prediction), new_decision[1]) as code,
    old_reference is not null as had_reference,
    nullif(old_text, '') as old_text
from moved
left join old_labels using (item_id)
left join new_labels using (item_id)
where
    (old_code is distinct from code or redecided or moved.old_text != '') and ($with_removed or new_key is not null)
