-- One row per piece of content.
--
-- grade: The grade that was given as a hint.
-- title: The cleaned title, which the model reads before the text. Null if there is none, or if it equals the text.
-- unit: The unit, whose other items inform this one's label.
-- reference_codes: The labels that came with the item. Empty if there are none.
-- reference_parts: The lettered parts that those labels name, such as `4.NF.B.3c`.
-- weak_codes: The standards whose YouTube searches found it, where those may be used in training.
-- split: `train`, `validation` or `test`. Null in an archive.
-- split_is_given: Whether the split came from the source's own column.
-- metadata: The source's other columns. Read one with `metadata ->> 'channel'`.
-- content_key: A hash that items with shared predictions have in common. It may differ in another release.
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
    content_key,
    title,
    unit,
    coalesce(reference_parts, []) as reference_parts
from lake_items
left join lake_item_splits using (source, item_id)
order by source, position
