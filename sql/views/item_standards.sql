-- One row per item and standard that it teaches: all of the reviewer's labels, else all reference labels, else the
-- second opinion's first standard, else the first candidate and the model's further standards. Those are never
-- confident.
--
-- parts: The lettered parts of `code` that the reviewer or the reference label names, or else the one that is
--   predicted.
with decided as (
    select source, item_id, codes, parts from reviews where status = 'current'
),

given as (
    select source, item_id, unnest(codes) as code, 'review' as label_origin, parts from decided
    union all
    select source, item_id, unnest(reference_codes), 'reference', reference_parts
    from items
    anti join decided using (source, item_id)
    where len(reference_codes) > 0
),

open_items as not materialized (
    select source, item_id from items anti join decided using (source, item_id) where len(reference_codes) = 0
)

select source, item_id, code, label_origin, true as is_confident, [part for part in parts if part[:-2] = code] as parts
from given

union all

select
    source,
    item_id,
    coalesce(opinion.codes[1], code) as chosen,
    case when len(opinion.codes) > 0 then 'second_opinion' else 'prediction' end,
    coalesce(is_accepted, doubt is null),
    case when part is not null and chosen = code then [part] else [] end
from predictions
semi join open_items using (source, item_id)
left join second_opinions as opinion using (source, item_id)
where rank = 1

union all

select source, item_id, code, 'prediction', false, case when part is not null then [part] else [] end
from further_standards
semi join open_items using (source, item_id)
anti join (select source, item_id from second_opinions where len(codes) > 0) using (source, item_id)
