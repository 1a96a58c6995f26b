-- One row, if any: the last run that published new content or another model, with its changed labels by cause.
with night as (
    from runs
    where outcome = 'published' and command in ('run', 'train', 'promote', 'rollback')
    order by finished_at desc
    limit 1
),

by_cause as (select cause, count(*) as count from label_changes semi join night using (run_id) group by cause)

select night.*, (select list(by_cause order by count desc) from by_cause) as causes
from night
