-- One row per item of a source that is new, gone or edited, or has another label or decision than at the last publish.
-- A label is a reviewer's first, else an item's first reference label, else the second opinion, else the first
-- candidate.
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
    if($with_removed, nullif(nullif(old_wording, new_wording), ''), null) as old_text
from moved_items
left join old_wordings using (item_id)
left join new_wordings using (item_id)
left join old_labels using (item_id)
left join new_labels using (item_id)
where
    (old_code is distinct from code or redecided or old_text is not null) and ($with_removed or new_key is not null)
