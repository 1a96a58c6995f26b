-- Which rows were not kept, and why?
select source, split_part(reason, ': first seen', 1) as reason, count(*) as rows, min(location) as example
from rejects
group by all
order by rows desc, source, reason
