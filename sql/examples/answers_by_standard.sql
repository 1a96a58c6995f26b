-- On which standards do students' answers fall short? An answer counts under its question's label.
with questions as (
    select source as item_source, item_id, code, standard_description
    from labeled_items
    where item_id in (select question_id from answer_scores) and code is not null
),

answers as (
    select *
    from answer_scores
    inner join questions on question_id = item_id and coalesce(question_source, item_source) = item_source
    -- Where no source is named, an id that several have belongs to none.
    qualify count(*) over (partition by source, question_id, id) = 1
)

select
    code,
    count(distinct (source, question_id)) as questions,
    count(*) as answers,
    round(avg(overall_score), 1) as overall_score,
    round(avg(cast(equivalent as integer)), 2) as equivalent,
    round(avg(semantic_score), 1) as semantic_score,
    round(avg(learned_score), 1) as learned_score,
    round(avg(cast(numbers_equal as integer)), 2) as right_numbers,
    standard_description
from answers
group by code, standard_description
order by overall_score, code
