-- Audit: one row per item that lacks a first-ranked prediction by the current model, if there is one. Must be empty.
select source, item_id
from items
anti join (from predictions semi join warehouse_info using (model_id) where rank = 1) using (source, item_id)
where (select model_id from warehouse_info) is not null
