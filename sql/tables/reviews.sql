-- One row per decision that has been imported, whether or not it still counts.
--
-- item_id: The item's id. Null for a video from YouTube's API that has gone, whose id may not be kept.
-- codes: The standards that were chosen, the main one first. Empty for the decision "none".
-- status: `current`, which alone counts; `superseded` by a later decision; `text_changed`, when the item's raw text is
--   not the one that was reviewed; or `item_gone`.
-- is_sample: Whether the item was first reviewed in a random sample. It then measures models, and trains none.
-- reviewer: From the sheet.
-- note: From the sheet.
-- reviewed_text: The cleaned text that was reviewed. Null for YouTube's API.
-- reviewed_at: When the decision was imported.
-- run_id: The import.
select source, item_id, codes, status, is_sample, reviewer, note, reviewed_text, reviewed_at, run_id
from lake_decisions
order by reviewed_at, source, item_id
