-- What do we have for this standard, or this lettered part? Confident labels come first.
--
-- code: A standard, such as 5.NF.A.1, or a part, such as 4.NF.B.3c.
select source, item_id, kind, label_origin, is_confident, text
from item_standards
inner join items using (source, item_id)
where code = $code or list_contains(parts, $code)
order by is_confident desc, list_position(['review', 'reference', 'second_opinion'], label_origin), source, item_id
