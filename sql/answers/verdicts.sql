-- One row per source of answers: its verdicts, and how often they agree with the marks. A mark above half of the
-- source's highest counts as right.
with answers as (
    select *, mark > max(mark) over (partition by source) / 2 as is_marked_right from answer_scores
)

select
    source,
    count(*) as answers,
    avg(overall_score) as overall_score,
    count(*) filter (equivalent) as equivalent,
    count(*) filter (not equivalent) as not_equivalent,
    count(*) - count(equivalent) as no_verdict,
    count(equivalent = is_marked_right) as compared,
    avg(cast(equivalent = is_marked_right as integer)) as agreement
from answers
group by source
order by source
