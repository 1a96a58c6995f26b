-- Which labels did the latest run change? The largest changes come first.
with latest as (
    select arg_max(run_id, finished_at) as run_id
    from runs
    where outcome = 'published' and command in ('run', 'train', 'promote', 'rollback')
),

-- A new model changes more labels than anyone reads.
farthest as (
    select * from label_changes semi join latest using (run_id) order by texstr nulls first, source, item_id limit 1000
)

select source, item_id, old_code, code, cause, texstr, text
from farthest
inner join items using (source, item_id)
order by texstr nulls first, source, item_id
