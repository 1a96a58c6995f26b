-- Audit: one row per source whose rows read are not its items, merged repeats and rejects. Must be empty.
select source, rows_read, items, repeats, rejects
from sources
where rows_read != items + repeats + rejects
