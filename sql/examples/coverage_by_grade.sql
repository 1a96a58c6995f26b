-- How many of each grade's standards have a confidently labeled item?
with by_standard as (
    select code, sum(confident) as confident, sum(doubtful) as doubtful from standard_coverage group by code
)

select
    grade,
    count(*) as standards,
    count(*) filter (confident > 0) as covered,
    cast(sum(confident) as bigint) as confident_labels,
    cast(sum(doubtful) as bigint) as doubtful_labels
from by_standard
inner join standards using (code)
group by grade
order by min(position)
