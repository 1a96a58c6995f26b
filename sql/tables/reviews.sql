-- One row per imported decision, whether or not it still counts.
--
-- item_id: The item's id. Null for a removed YouTube API video, whose id may not be kept.
-- codes: The chosen standards, the main one first. Empty for the decision "none".
-- status: `current` (the only status that counts), `superseded`, `text_changed`, `item_gone`, or `codes_retired` if
--   the framework no longer has any of its standards.
-- is_sample: Whether a random sample drew the item. It then measures models, and trains no new one.
-- reviewer: As written in the review sheet.
-- note: As written in the review sheet.
-- reviewed_text: The cleaned text that was reviewed. Null for a YouTube API video.
-- reviewed_at: When this decision was imported.
-- first_reviewed_at: When the item's first decision was imported.
-- sampled_at: When the item's first decision in a random sample was imported.
-- first_candidates: The model's first three candidates at the time of the item's first decision.
-- first_probability: The probability of the first of those candidates.
-- parts: The lettered parts that the reviewer named.
-- retired_codes: The chosen standards that the framework no longer has. They are not among `codes`.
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
    first_probability,
    parts,
    retired_codes
from lake_decisions
order by reviewed_at, source, item_id
