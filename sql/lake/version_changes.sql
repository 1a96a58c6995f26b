-- One row per item whose exported row differs between two sets of files of versions.
select
    source,
    item_id,
    case when old.row_hash is null then 'insert' when new.row_hash is null then 'delete' else 'update' end as change
from old_versions as old
full join new_versions as new using (source, item_id)
where old.row_hash is distinct from new.row_hash
