-- One row per cause of a recent change: how many items it touched, and how many of those have another label.
select
    cause,
    count(*) as items,
    count(*) filter (old_code is distinct from code and cause not in ('added', 'removed')) as relabeled,
    min(changed_at) as first_change
from recent_changes
group by cause
order by relabeled desc, cause
