-- One row per piece of content.
--
-- grade: The grade that was given as a hint.
-- reference_codes: The labels that came with it. Empty without any.
-- weak_codes: The standards whose YouTube searches found it, where they may train.
-- split: `train`, `validation` or `test`. Null in an archive.
-- split_is_given: Whether the source said so.
-- family: The same for variants of one template. An opaque hash, which may differ in another release.
-- metadata: The source's other columns, as JSON: `metadata ->> 'channel'`.
-- repeats: How many more rows had this id and text.
-- content_key: The same for items that share their predictions. An opaque hash, likewise.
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
