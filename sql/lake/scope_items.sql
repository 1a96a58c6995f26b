-- One row per item of some sources, grades and units. An item without a grade is of its standard's.
select source, item_id
from warehouse.labeled_items
inner join (select source, item_id, grade from warehouse.items) using (source, item_id)
semi join scope_sources using (source)
where
    (len($grades) = 0 or list_contains($grades, coalesce(grade, standard_grade)))
    and (len($units) = 0 or list_contains($units, lower(item_unit)))
