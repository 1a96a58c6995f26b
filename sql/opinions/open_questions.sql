-- One row per question among the items in `doubts` that has no answer yet, the most doubtful first. Text that is not
-- math comes after the others, and a question whose reply has failed comes last, so that it cannot hold up the rest.
-- After three replies that cost money and were of no use, it is asked only once in 30 days.
with unanswered as (
    select distinct on (question) *
    from (select question_key(kind, title, text, grade, unit) as question, * from doubts)
    anti join answers using (question)
    order by question, probabilities[1], source, position
)

select
    question,
    kind,
    title,
    text,
    grade,
    unit,
    codes,
    model_id,
    keeps_reason,
    count(*) over () as open_questions
from unanswered
left join failures using (question)
where (paid_replies >= 3 and failed_at > epoch(now() - interval 30 days)) is not true
order by failed_at nulls first, flag is not distinct from 'not_math', probabilities[1] nulls first, question
limit $most
