-- One row per model that this project keeps.
select model_id, created_at, preset, encoder, seed, is_current, cast(card as json) as card, standing, teacher_id
from lake_models
order by created_at
