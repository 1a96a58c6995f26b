-- One row per decision on a source's items, with whether it counts today.
with reviewed_items as materialized (
    select item_id, md5(item_id) as id_hash, position from source_items where md5(item_id) in (select id_hash from ledger)
),

today as (
    select reviewed_items.item_id, id_hash, left(md5(raw.text), $digits) as text_hash
    from reviewed_items
    inner join raw using (position)
)

select
    $source as source,
    coalesce(today.item_id, ledger.item_id) as item_id,
    codes,
    case
        when ledger.text_hash = today.text_hash and reviewed_at = max(reviewed_at) over same_text then 'current'
        when bool_or(ledger.text_hash = today.text_hash) over same_item then 'superseded'
        when reviewed_at < max(reviewed_at) over same_item then 'superseded'
        when today.item_id is null then 'item_gone'
        else 'text_changed'
    end as status,
    arg_min(is_sample, reviewed_at) over same_item as is_sample,
    reviewer,
    note,
    reviewed_text,
    reviewed_at,
    run_id
from ledger
left join today using (id_hash)
window same_item as (partition by id_hash), same_text as (partition by id_hash, ledger.text_hash)
