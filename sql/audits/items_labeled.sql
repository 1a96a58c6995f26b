-- Audit: one row per item that lacks a first-ranked prediction by the current model, if there is one; in a source of
-- another profile by a distilled model; or in an archive by the model of one of its backfills. Must be empty.
with due as (
    select source, model_id from backfills
    union
    select source, case when profile != 'accurate' then distilled.model_id else warehouse_info.model_id end
    from sources
    cross join warehouse_info
    left join models as distilled on warehouse_info.model_id = distilled.teacher_id
    where not is_archive and warehouse_info.model_id is not null
)

select source, item_id
from items
semi join due using (source)
anti join (
    select source, item_id from predictions semi join due using (source, model_id) where rank = 1
) using (source, item_id)
