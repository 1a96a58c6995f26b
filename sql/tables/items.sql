-- One row per piece of content, with its cleaned text. Weak labels stand only where they may train.
-- An archive's items have no split.
select
    source,
    item_id,
    kind,
    text,
    grade,
    depends_on_image,
    reference_codes,
    case when split = 'train' and len(reference_codes) = 0 then weak_codes else [] end as weak_codes,
    split,
    given_split is not null as split_is_given,
    lake_items.family,
    cast(metadata as json) as metadata,
    location,
    repeats,
    content_key
from lake_items
left join lake_sides using (source, item_id)
order by source, position
