-- One row per item that came after its source's first rows, or has changed in any column that `mathtag export` writes.
--
-- changed_at: When it last did.
select source, item_id, changed_at
from lake_versions
where changed_at is not null
