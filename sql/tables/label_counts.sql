-- One row per source, kind and model.
--
-- needs_review: The number of items that need review.
select source, kind, model_id, count(*) as items, count(*) filter (needs_review) as needs_review
from labeled_items
group by all
