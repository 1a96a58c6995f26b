-- Which standards have problems, but no confidently labeled video?
select code, cast(sum(confident) filter (kind = 'problem') as bigint) as problems, standard_description
from standard_coverage
group by code, standard_description
having problems > 0 and coalesce(sum(confident) filter (kind = 'title'), 0) = 0
order by problems desc, code
