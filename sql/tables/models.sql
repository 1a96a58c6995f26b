-- One row per model that this project keeps.
--
-- model_id: The name of its folder in `models/`.
-- created_at: When it was made.
-- preset: `quick`, `standard` or `paper`; of a student, its teacher's.
-- encoder: The encoder that it started from; likewise.
-- seed: Its random seed.
-- is_current: Whether the `accurate` profile labels with it.
-- card: Its data, settings and figures, as JSON.
-- standing: `current`, `held` (current, after a rollback), `replaced`, `rolled_back`, `rejected`, `undecided`,
--   `starter` or `student`.
-- teacher_id: Of a student, the model that it was distilled from.
select model_id, created_at, preset, encoder, seed, is_current, cast(card as json) as card, standing, teacher_id
from lake_models
order by created_at
