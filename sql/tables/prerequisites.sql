-- One row per prerequisite link between two standards.
--
-- from_code: The standard that is learned first.
-- to_code: The standard that builds on it.
-- origin: Where the link came from. `builtin` links are model-written.
select from_code, to_code, origin
from lake_prerequisites
order by from_code, to_code
