-- What do we have for this standard? Confident labels come first.
--
-- code: A standard, such as 5.NF.A.1.
select source, item_id, kind, label_origin, is_confident, text
from item_standards
inner join items using (source, item_id)
where code = $code
order by is_confident desc, list_position(['review', 'reference', 'second_opinion'], label_origin), source, item_id
