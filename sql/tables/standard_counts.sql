-- One row per source, kind, standard, origin and confidence. It feeds `standard_coverage`, which is easier to read.
select source, kind, code, label_origin, is_confident, count(*) as items
from item_standards
inner join items using (source, item_id)
group by all
