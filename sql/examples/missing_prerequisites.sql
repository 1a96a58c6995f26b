-- Which direct or indirect prerequisites of this standard have no confidently labeled item? The nearest come first.
--
-- code: A standard, such as 5.NF.A.1.
with recursive earlier (code, steps) as (
    select from_code, 1 from prerequisites where to_code = $code
    union
    -- The limit ends the walk in a graph with a cycle.
    select from_code, steps + 1 from prerequisites inner join earlier on to_code = code where steps < 40
),

empty as (
    select code, cast(sum(doubtful) as bigint) as doubtful, standard_description
    from standard_coverage
    group by code, standard_description
    having sum(confident) = 0
)

select code, min(steps) as steps_back, doubtful, standard_description
from earlier
inner join empty using (code)
where code != $code
group by code, doubtful, standard_description
order by steps_back, code
