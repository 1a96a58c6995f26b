-- One row: what a file of changes amounts to. An item that gains its first reference label is no suspect.
with marked as (
    select
        *,
        cause not in ('added', 'removed') and old_code is distinct from code as moved,
        moved and (cause = 'text' or (cause = 'reference' and had_reference)) as suspect
    from changes
)

select
    count(*) filter (cause = 'added') as items_added,
    count(*) filter (cause = 'removed') as items_removed,
    count(*) filter (moved) as labels_changed,
    count(*) filter (suspect) as suspects,
    min([item_id, old_code, code]) filter (suspect) as example
from marked
