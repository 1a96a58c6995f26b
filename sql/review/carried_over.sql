-- One row per entry of a ledger of decisions, under the id and the raw text that its row is now read with.
with reviewed_rows as (
    select
        md5(old_raw.item_id) as id_hash,
        unnest([left(md5(without_spacing(old_raw.text)), $digits), left(md5(old_raw.text), $digits)]) as text_hash,
        new_raw.position,
        new_raw.item_id as new_id,
        left(md5(without_spacing(new_raw.text)), $digits) as new_text_hash
    from old_raw
    inner join new_raw using (location)
    where md5(old_raw.item_id) in (select id_hash from ledger)
),

corrections as (select distinct on (id_hash, text_hash) * from reviewed_rows order by position),

new_ids as (select distinct on (id_hash) id_hash, new_id from reviewed_rows order by position)

select ledger.* replace (
    coalesce(md5(coalesce(corrections.new_id, new_ids.new_id)), ledger.id_hash) as id_hash,
    coalesce(new_text_hash, ledger.text_hash) as text_hash,
    coalesce(corrections.new_id, new_ids.new_id, ledger.item_id) as item_id
)
from ledger
left join corrections using (id_hash, text_hash)
left join new_ids on ledger.id_hash = new_ids.id_hash
