-- One row per input row that was not kept.
select source, item_id, location, reason, text
from lake_rejects
order by source, position
