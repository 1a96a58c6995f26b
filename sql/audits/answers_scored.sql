-- Audit: one row per answers source whose answers do not each have one row of scores in range. Must be empty.
select source, items as answers, count(id) as scored
from sources
left join (
    from answer_scores
    where overall_score between 0 and 100 and semantic_score between 0 and 100 and f1 between 0 and 1
) using (source)
where type = 'answers'
group by source, items
having count(id) != items
