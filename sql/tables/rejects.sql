-- One row per input row that was not kept.
--
-- item_id: The row's id.
-- reason: Why it was not kept.
-- text: The row's text.
select source, item_id, location, reason, text
from lake_rejects
order by source, position
