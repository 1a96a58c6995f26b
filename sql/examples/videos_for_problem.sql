-- Which videos teach this problem's standards? Confident labels come first.
--
-- source: The problem's source.
-- item_id: The problem's id.
with wanted as materialized (
    select code from item_standards where source = $source and item_id = $item_id
)

select code, source, item_id, label_origin, is_confident, text
from item_standards
semi join wanted using (code)
inner join items using (source, item_id)
where kind = 'title'
order by is_confident desc, label_origin desc, code, source, item_id
