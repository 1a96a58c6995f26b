-- One row per kind and model whose labels are in the tables: the current one, its student, and those of archives.
select model_id, kind, review_below, review_below_with_grade
from lake_calibration
where model_id is not null
order by model_id, kind
