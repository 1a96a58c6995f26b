-- One row per item of a source that is wanted by the start of its id's hash, with the hash of its raw text.
-- Sheets from format 5 have `spaced_hash` in their keys.
with found as materialized (
    select item_id, text, position from source_items where left(md5(item_id), $digits) in (select unnest($wanted))
)

select
    found.item_id,
    found.text,
    left(md5(without_spacing(raw.text)), $digits) as text_hash,
    left(md5(raw.text), $digits) as spaced_hash
from found
inner join raw using (position)
