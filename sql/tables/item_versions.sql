-- One row per item that was added after its source's first run, or has changed in a column of `mathtag export`.
--
-- changed_at: When it was added or last changed.
select source, item_id, changed_at
from lake_versions
where changed_at is not null
