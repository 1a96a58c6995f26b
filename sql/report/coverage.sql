-- One row per standard, from kindergarten up, with its content in all sources.
select
    code,
    grade,
    domain,
    domain_name,
    description,
    cast(sum(confident) as bigint) as confident,
    cast(sum(doubtful) as bigint) as doubtful,
    (list({'source': source, 'kind': kind, 'count': items} order by items desc, source) filter (items > 0)) as sources
from standard_coverage
inner join standards using (code)
group by code, grade, domain, domain_name, description, position
order by position
