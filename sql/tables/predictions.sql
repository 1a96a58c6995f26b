-- One row per item and candidate, for the current top k candidates.
--
-- probability: The chance that this candidate is one of the item's standards.
-- run_id: The run in which the model first labeled this text.
-- flag: `not_math`, `not_english`, `unread_formula` or null.
-- doubt: Why the item's first candidate needs review: its `flag`, or `unsure`. Null if it is accepted.
-- part: The likeliest lettered part of this candidate, if it has parts.
select
    source,
    item_id,
    cast(unnest(range(1, top_k + 1)) as integer) as rank,
    unnest(codes[1:top_k]) as code,
    unnest(probabilities[1:top_k]) as probability,
    lake_labels.model_id,
    lake_labels.run_id,
    flag,
    doubt,
    unnest(list_transform(codes[1:top_k], lambda code: part_of(code, parts))) as part
from lake_labels
cross join lake_info
where codes is not null
