-- One row per model that the project keeps. A distilled model has the preset and encoder of its full model.
--
-- model_id: The name of its folder in `models/`.
-- created_at: When it was made.
-- preset: `quick`, `standard` or `paper`.
-- encoder: The pretrained encoder that it started from.
-- seed: Its random seed.
-- is_current: Whether the `accurate` profile labels with it.
-- card: Its training data, settings and figures.
-- standing: `current`, `held` (current after a rollback), `replaced`, `rolled_back`, `rejected`, `undecided`, `starter`
--   or `student` (a distilled model).
-- teacher_id: For a distilled model, the full model that it was made from.
select model_id, created_at, preset, encoder, seed, is_current, cast(card as json) as card, standing, teacher_id
from lake_models
order by created_at
