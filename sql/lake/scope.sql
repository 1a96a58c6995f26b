-- Views that hide the warehouse's tables, and show only the items in `scope_items`.
create temp view items as from warehouse.items semi join scope_items using (source, item_id);

create temp view predictions as from warehouse.predictions semi join scope_items using (source, item_id);

create temp view reviews as from warehouse.reviews semi join scope_items using (source, item_id);

create temp view second_opinions as from warehouse.second_opinions semi join scope_items using (source, item_id);

create temp view further_standards as from warehouse.further_standards semi join scope_items using (source, item_id);

create temp view rejects as from warehouse.rejects semi join scope_sources using (source);

create temp view sources as
select stored.* replace (coalesce(counts.items, 0) as items)
from warehouse.sources as stored
semi join scope_sources using (source)
left join (select source, count(*) as items from scope_items group by source) as counts using (source);

-- A removed item has only its last label to say which grade it was of.
create temp view label_history as
from warehouse.label_history as history
semi join scope_sources using (source)
where
    (source, item_id) in (select (source, item_id) from scope_items)
    or (cause = 'removed' and old_code in (select code from scope_standards));
