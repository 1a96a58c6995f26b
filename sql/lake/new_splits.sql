-- One row per item whose split or family the split ledger lacks. Its split is decided by the first of these that
-- applies: the user's own, the item's earlier one, `train` if it has weak labels, its family's, and a 72/8/20 draw
-- from the family's hash.
with pending as materialized (
    select source, item_id, lake_items.family, given_split, weak_codes, lake_item_splits.split as known_split
    from lake_items
    left join lake_item_splits using (source, item_id)
    where lake_item_splits.family is distinct from lake_items.family or given_split != lake_item_splits.split
),

relatives as materialized (
    select source, item_id, family, given_split from lake_items semi join pending using (family)
),

claims as (
    select family, given_split as split, 1 as strength
    from relatives
    where given_split is not null
    union all
    select relatives.family, lake_item_splits.split, 2
    from relatives
    inner join lake_item_splits using (source, item_id)
    union all
    select family, split, 3
    from lake_splits
    semi join pending using (family)
),

families as (
    select family, arg_min(split, strength * 10 + list_position(['test', 'validation', 'train'], split)) as split
    from claims
    group by family
),

placed as (
    select
        source,
        item_id,
        family,
        cast('0x' || left(family, 8) as ubigint) % 100 as draw,
        coalesce(
            given_split,
            known_split,
            case when len(weak_codes) > 0 then 'train' end,
            families.split,
            case when draw < 72 then 'train' when draw < 80 then 'validation' else 'test' end
        ) as chosen_split
    from pending
    left join families using (family)
)

select
    source,
    item_id,
    family,
    chosen_split as split,
    cast((select coalesce(max(generation) + 1, 0) from lake_splits) as integer) as generation,
    source in (select source from lake_sources where expires_at is not null) as expires
from placed
