-- One row per item that a downstream catalog must add, update or remove. With `$whole`, a source gives all its items.
with moved as (
    select source, item_id, arg_min(cause, finished_at) = 'added' as is_new
    from label_history
    inner join runs using (run_id)
    where finished_at > $since and list_contains($sources, source) and not list_contains($whole, source)
    group by source, item_id
),

changed as (
    select source, item_id, true as has_changed
    from item_versions
    where changed_at > $since and list_contains($sources, source)
)

select if(is_new or list_contains($whole, source), 'added', 'changed') as change, exported_rows.*
from exported_rows
left join moved using (source, item_id)
left join changed using (source, item_id)
where is_new or has_changed or list_contains($whole, source)
union all by name
select 'removed' as change, source, item_id
from moved
anti join items using (source, item_id)
where not is_new
