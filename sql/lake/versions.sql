-- One row per item of a source: a hash of its exported row, and when that last changed. The rows that a source first
-- had carry no time, since `history_gaps` has it sent whole.
with hashed as (
    select item_id, md5_number_lower(to_json(exported_rows)) as row_hash from exported_rows where source = $source
)

select
    $source as source,
    item_id,
    hashed.row_hash,
    if(hashed.row_hash = last_versions.row_hash, last_versions.changed_at, cast($now as timestamptz)) as changed_at
from hashed
left join last_versions using (item_id)
