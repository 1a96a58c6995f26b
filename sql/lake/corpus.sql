-- One row per item of the given kinds that may be learned from.
-- An edit can make a training item the twin of a held-out one. Both keep their sides, and the training item is
-- withheld, unless the user put it in `train`.
with held_out as (
    select distinct family from items where split != 'train'
)

select
    source,
    item_id,
    kind,
    text,
    reference_codes,
    family,
    split,
    split = 'train' and not split_is_given and family in (from held_out) as withheld
from items
where list_contains($kinds, kind) and source in (select source from lake_sources where train)
