-- Takes the place of `predicted.sql` where there are decisions. An item has those of its template, in its source and
-- grade, if they agree. A random sample informs nothing, nor does an item with a reference label, which may be held out.
create or replace temp view {prefix}_predicted as
with informing as materialized (
    select source, family, grade, any_value(codes) as decided, list(item_id) as decided_items
    from {prefix}_items
    inner join {prefix}_decisions using (source, item_id)
    where status = 'current' and not is_sample and len(codes) > 0 and len(reference_codes) = 0
    group by source, family, grade
    having count(distinct codes) = 1
)

select
    items.*,
    predictions.* exclude (content_key),
    decided,
    coalesce(not list_contains(decided_items, item_id) and len(reference_codes) = 0, false) as is_variant
from {prefix}_items as items
left join {prefix}_predictions as predictions using (content_key)
left join informing
    on items.source = informing.source and items.family = informing.family
    and items.grade is not distinct from informing.grade
