-- The tables of counts, made anew for the items in `scope_items`.
create temp table label_counts as
select source, kind, model_id, count(*) as items, count(*) filter (needs_review) as needs_review
from warehouse.labeled_items
semi join scope_items using (source, item_id)
group by all;

create temp table standard_counts as
select source, kind, code, label_origin, is_confident, count(*) as items
from warehouse.item_standards
inner join items using (source, item_id)
group by all;
