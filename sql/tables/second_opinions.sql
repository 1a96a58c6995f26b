-- One row per item that the LLM in `[second_opinion]` has answered for, even if a review or a reference label outranks
-- it.
--
-- codes: The candidates that it chose, best first. Empty if it found that none fits.
-- is_sure: Whether it said that it was sure.
-- is_accepted: Whether it was sure of a standard, and its sure answers on this kind reach the target precision.
-- reason: Why, in its own words. Null for a YouTube API video.
-- llm: Its name, as in the settings.
-- answered_at: When its answer was stored.
-- question: A hash that the items which share one answer have in common.
select source, item_id, codes, is_sure, is_accepted, reason, llm, answered_at, question
from lake_opinions
