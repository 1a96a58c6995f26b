-- One row per kind whose second opinions a review or a reference label can check. These are items that were in doubt,
-- so the model does worse on them than on the rest.
--
-- checked: The number of such items.
-- sure: How many of them have a sure answer that names a standard.
-- sure_precision: The share of those whose first standard is right.
-- are_accepted: Whether those answers are accepted. Null if there are none.
-- compared: How many of the checked items the model had not learned from when it labeled them.
-- llm_acc_at_1: The share of the compared items that the LLM got right. "None" is right only where a reviewer said so.
-- model_acc_at_1: The share of them that the model got right.
with checked as (
    select
        kind,
        coalesce(decided.codes, reference_codes) as right_codes,
        is_sure and len(opinion.codes) > 0 as is_sure_of_one,
        is_accepted,
        coalesce(list_contains(right_codes, opinion.codes[1]), len(right_codes) = 0) as is_hit,
        case
            when split = 'test' or not train then best.code
            when len(reference_codes) = 0 then first_candidates[1]
        end as unaided_code
    from second_opinions as opinion
    inner join items using (source, item_id)
    inner join sources using (source)
    left join (select * from reviews where status = 'current') as decided using (source, item_id)
    left join (select * from predictions where rank = 1) as best using (source, item_id)
    where decided.codes is not null or len(reference_codes) > 0
)

select
    kind,
    count(*) as checked,
    count(*) filter (is_sure_of_one) as sure,
    avg(cast(is_hit as integer)) filter (is_sure_of_one) as sure_precision,
    bool_and(is_accepted) filter (is_sure_of_one) as are_accepted,
    count(unaided_code) as compared,
    avg(cast(is_hit as integer)) filter (unaided_code is not null) as llm_acc_at_1,
    avg(cast(list_contains(right_codes, unaided_code) as integer)) as model_acc_at_1
from checked
group by kind
order by kind
