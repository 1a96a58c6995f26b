-- The rows of `label_history` from the last `mathtag run` that changed anything, and from the other commands since the
-- run before it. To start from another moment: `set variable since = '2026-05-01'`.
--
-- changed_at: When the run published.
-- old_text: As `label_history.old_text`.
-- cause: As `label_history.cause`.
with published as (
    select run_id, command, started_at, finished_at from runs semi join label_history using (run_id)
),

since as (
    select coalesce(cast(getvariable('since') as timestamptz), max(finished_at), '-infinity') as moment
    from runs
    where command = 'run' and started_at < (select max(started_at) from published where command = 'run')
)

select source, item_id, cause, old_code, code, old_text, run_id, finished_at as changed_at
from label_history
inner join published using (run_id)
where finished_at > (select moment from since)
