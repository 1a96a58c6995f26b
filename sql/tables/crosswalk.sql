-- One row per link of `taxonomy.crosswalk`.
--
-- other_code: The other framework's code, as the crosswalk spells it. For a user's framework, that is Common Core.
select code, other_code
from lake_crosswalk
