-- Which standards have no confidently labeled item? They are listed from kindergarten up.
select code, cast(sum(doubtful) as bigint) as doubtful, description
from standard_coverage
inner join standards using (code)
group by code, description, position
having sum(confident) = 0
order by position
