-- One row: how many items have a reference label that a model may learn from.
select count(*) as labeled_rows
from items
semi join (from sources where train) using (source)
where split = 'train' and len(reference_codes) > 0
