-- Which labels are least often right? Only labels predicted for at least five held-out rows count.
select
    code,
    cast(sum(predicted) as bigint) as rows,
    sum(hits) / sum(predicted) as "precision",
    description
from standard_quality
inner join standards using (code)
group by code, description
having sum(predicted) >= 5
order by "precision", rows desc, code
