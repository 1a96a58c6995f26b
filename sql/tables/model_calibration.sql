-- One row per kind and model with labels in the tables, including distilled models and the models of archives.
select model_id, kind, review_below, review_below_with_grade
from lake_calibration
where model_id is not null
order by model_id, kind
