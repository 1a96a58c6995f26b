-- One row per text of the given kinds that may be learned from: the items, and the standards' ingested wording,
-- which has no source. An edit can make a training item the twin of a held-out one. Both keep their splits, and the
-- training item is withheld, unless the user put it in `train`.
with held_out as (
    select distinct family from items where split != 'train'
),

texts as (
    select
        source, item_id, kind, text, reference_codes, weak_codes, family, split, split_is_given, grade, title,
        reference_parts
    from items
    where source in (select source from lake_sources where train)
    union all
    select null, code, 'description', description, [code], [], family, 'train', false, null, null, []
    from lake_standards
    where origin != 'builtin'
)

select
    source,
    item_id,
    kind,
    text,
    reference_codes,
    weak_codes,
    family,
    grade,
    split,
    split = 'train' and not split_is_given and family in (from held_out) as withheld,
    title,
    reference_parts
from texts
where list_contains($kinds, kind)
