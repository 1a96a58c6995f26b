-- One row per directed link: `from_code` is learned before `to_code`. The origin 'builtin' is model-written.
select from_code, to_code, origin
from lake_prerequisites
order by from_code, to_code
