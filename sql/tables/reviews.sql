-- One row per decision that has been imported, whether or not it still counts.
--
-- item_id: The item's id. Null for a video from YouTube's API that has gone, whose id may not be kept.
-- codes: The standards that were chosen, the main one first. Empty for the decision "none".
-- status: `current`, which alone counts; `superseded` by a later decision; `text_changed`, when the item's raw text is
--   not the one that was reviewed, white space aside; or `item_gone`.
-- is_sample: Whether the item has been drawn in a random sample. It then measures models, and trains no new one.
-- reviewer: From the sheet.
-- note: From the sheet.
-- reviewed_text: The cleaned text that was reviewed. Null for YouTube's API.
-- reviewed_at: When the decision was imported.
-- run_id: The import.
-- first_reviewed_at: When the item's first decision was imported.
-- sampled_at: When its first decision in a random sample was.
-- first_candidates: The model's first three at the item's first decision, which it had not learned.
-- first_probability: The probability of the first of those.
select
    source,
    item_id,
    codes,
    status,
    is_sample,
    reviewer,
    note,
    reviewed_text,
    reviewed_at,
    run_id,
    first_reviewed_at,
    sampled_at,
    first_candidates,
    first_probability
from lake_decisions
order by reviewed_at, source, item_id
