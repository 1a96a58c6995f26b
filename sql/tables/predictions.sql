-- One row per candidate among an item's current top k.
--
-- probability: The chance that it is one of the item's standards.
-- run_id: The run that first labeled this text with that model.
-- flag: `not_math` or `not_english`, else null.
select
    source,
    item_id,
    cast(unnest(range(1, top_k + 1)) as integer) as rank,
    unnest(codes[1:top_k]) as code,
    unnest(probabilities[1:top_k]) as probability,
    lake_predictions.model_id,
    lake_predictions.run_id,
    flag
from lake_items
inner join lake_predictions using (content_key)
cross join lake_info
