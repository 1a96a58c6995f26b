-- One row per directed link between two standards.
--
-- from_code: The standard that is learned first.
-- to_code: The one that builds on it.
-- origin: Whose link it is. `builtin` is model-written.
select from_code, to_code, origin
from lake_prerequisites
order by from_code, to_code
