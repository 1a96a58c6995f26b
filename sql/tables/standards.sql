-- One row per standard. `origin` says whose wording the description is; 'builtin' is model-written.
select code, grade, domain, domain_name, cluster, description, statement, examples, notes, origin, position
from lake_standards
order by position
