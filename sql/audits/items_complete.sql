-- Audit: one row per item without an id or a text, or outside an archive without a split. Must be empty.
select source, item_id
from items
where
    coalesce(item_id, '') = ''
    or coalesce(text, '') = ''
    or (split is null and source in (select source from sources where not is_archive))
