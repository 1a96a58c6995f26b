-- Audit: one row per prediction whose probability is missing, not a number, or outside 0 to 1. Must be empty.
select source, item_id, rank, probability
from predictions
where probability is null or probability not between 0 and 1
