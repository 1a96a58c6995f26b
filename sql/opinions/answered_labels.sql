-- One row per row of `labels`, in order. The LLM's standards come before the model's other candidates. Each keeps the
-- model's probability for it, which counts as 0 beyond the stored ranks.
with answered as (
    select
        labels.*,
        coalesce(answers.codes, []) as second_codes,
        is_accepted(is_sure, answers.codes, kind, $distrusted) as is_accepted,
        reason,
        second_codes || list_filter(labels.codes, lambda code: not list_contains(second_codes, code)) as ordered
    from labels
    left join answers on question_key(kind, title, text, grade, unit) = question
)

select
    * exclude (second_codes, ordered) replace (
        ordered as codes,
        list_transform(ordered, lambda code: coalesce(probabilities[list_position(codes, code)], 0)) as probabilities,
        case when is_accepted then null when not is_accepted then coalesce(doubt, 'unsure') else doubt end as doubt
    ),
    if(len(second_codes) > 0, 'second_opinion', 'prediction') as label_origin
from answered
order by position
