-- What has changed lately, or after --since? The labels that moved farthest come first, and then the edited, added and
-- removed items.
with sorted as (
    select
        recent_changes.*,
        texstr,
        case
            when cause = 'removed' then 4
            when cause = 'added' then 3
            when old_code is not distinct from recent_changes.code then 2
            else 1
        end as place
    from recent_changes
    left join standard_similarity on old_code = reference_code and recent_changes.code = standard_similarity.code
    where old_code is distinct from recent_changes.code or cause != 'review'
    -- A new model changes more labels than anyone reads.
    qualify row_number() over (partition by place order by texstr nulls first, source, item_id) <= 1000
)

select source, item_id, old_code, code, cause, texstr, text, old_text, changed_at
from sorted
left join items using (source, item_id)
order by place, texstr nulls first, source, item_id, changed_at
