-- One row per grade that the catalog has: one that an item names, or that of many labels of the items that name none.
select grade from items where grade is not null
union
select standard_grade
from labeled_items
semi join (from items where grade is null) using (source, item_id)
group by standard_grade
having count(*) >= $least_share * (select count(*) from items where grade is null)
