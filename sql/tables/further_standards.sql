-- One row per item and standard that the model finds taught beside its first candidate, whatever `top_k` is. It feeds
-- `item_standards`, which is easier to read.
--
-- place: Sorts an item's further standards, the likeliest first.
-- part: The likeliest lettered part of `code`, if it has parts.
with further as (
    select source, item_id, parts, codes, unnest(further_codes) as code from lake_labels
)

select source, item_id, cast(list_position(codes, code) as integer) as place, code, part_of(code, parts) as part
from further
where code != codes[1]
