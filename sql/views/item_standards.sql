-- One row per item and label: all of the reviewer's labels, else all reference labels, else the second opinion's first
-- standard, else the first candidate.
select source, item_id, unnest(codes) as code, 'review' as label_origin, true as is_confident
from reviews
where status = 'current'

union all

select source, item_id, unnest(reference_codes), 'reference', true
from items
anti join (select source, item_id from reviews where status = 'current') using (source, item_id)
where len(reference_codes) > 0

union all

select
    source,
    item_id,
    coalesce(opinion.codes[1], code),
    case when len(opinion.codes) > 0 then 'second_opinion' else 'prediction' end,
    coalesce(is_accepted, doubt is null)
from predictions
inner join items using (source, item_id)
left join second_opinions as opinion using (source, item_id)
anti join (select source, item_id from reviews where status = 'current') using (source, item_id)
where rank = 1 and len(reference_codes) = 0
