-- One row per answer of a source, with its measures: the new ones, or those from the last run.
with measures as (
    select distinct on (content_key)
        content_key, exact_match, f1, semantic_score, equivalent, equivalence_reason, numbers_equal,
        closest_reference, features
    from known
    union all
    from new
)

select * exclude (is_repeat)
from kept
inner join measures using (content_key)
order by position
