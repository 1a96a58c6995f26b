-- One row per reviewed text that a model may learn from at once. A random sample measures, and so teaches nothing. Nor
-- does an item that is held out with a reference label or by the user's own split, or a variant of one.
with decided as (
    select items.*, codes, is_sample, reviewed_at, split
    from lake_items as items
    inner join (from lake_decisions where status = 'current') using (source, item_id)
    inner join (select source, item_id, split from lake_item_splits) using (source, item_id)
),

held_out as (
    select family from decided where is_sample
    union
    select lake_items.family
    from lake_items
    inner join lake_item_splits using (source, item_id)
    inner join lake_sources using (source)
    where
        (split != 'train' and given_split is not null)
        or (len(reference_codes) > 0 and (split != 'train' or not train))
)

select distinct on (content_key) source, title, text, kind, grade, codes, reviewed_at
from decided
anti join held_out using (family)
semi join (from lake_sources where train) using (source)
where len(codes) > 0
order by reviewed_at desc, content_key
limit $most
