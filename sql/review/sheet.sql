-- One row per chosen item, in their order, with what a reviewer is shown of it.
with found as (
    select source, item_id, kind, text, reference_codes, content_key, model_id, place, reason
    from chosen
    inner join items using (source, item_id)
    inner join (select source, item_id, model_id from predictions where rank = 1) using (source, item_id)
),

-- From the lake, which has three whatever `top_k` is.
candidates as (
    select content_key, model_id, any_value(codes[:3]) as codes, any_value(probabilities[:3]) as probabilities
    from lake_predictions
    semi join found using (content_key, model_id)
    group by content_key, model_id
),

earlier as (
    select source, item_id, arg_max(codes, reviewed_at) as earlier_codes from reviews group by source, item_id
)

select source, item_id, kind, text, reason, reference_codes, earlier_codes, codes, probabilities
from found
inner join candidates using (content_key, model_id)
left join earlier using (source, item_id)
order by place, source, item_id
