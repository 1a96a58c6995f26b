-- One row per candidate among an item's current top k.
--
-- probability: The chance that it is one of the item's standards.
-- run_id: The run that first labeled this text with that model.
-- flag: `not_math` or `not_english`, else null.
-- doubt: Why the item's first candidate is not accepted: its `flag`, or `unsure`. Null if it is accepted.
select
    source,
    item_id,
    cast(unnest(range(1, top_k + 1)) as integer) as rank,
    unnest(codes[1:top_k]) as code,
    unnest(probabilities[1:top_k]) as probability,
    lake_labels.model_id,
    lake_labels.run_id,
    flag,
    doubt
from lake_labels
cross join lake_info
where codes is not null
