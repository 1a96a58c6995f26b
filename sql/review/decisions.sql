-- One row per decision on a source's items, with whether it counts today.
with without_item as materialized (
    select id_hash, unnest([text_hash, left(md5(without_spacing(reviewed_text)), $digits)]) as text_hash
    from stored_ledger
    where $ids_are_of_texts and id_hash not in (select md5(item_id) from source_items)
),

-- Without a column of ids, an edit of white space gives an item a new id.
new_ids as (
    select id_hash, md5(min(source_items.item_id)) as new_id_hash
    from source_items
    inner join raw using (position)
    inner join without_item on text_hash = left(md5(without_spacing(raw.text)), $digits)
    group by id_hash
),

ledger as materialized (
    select
        stored_ledger.* replace (
            coalesce(new_id_hash, id_hash) as id_hash,
            list_filter(codes, lambda code: list_contains(known_codes, code)) as codes,
            list_filter(coalesce(parts, []), lambda part: list_contains(known_codes, part[:-2])) as parts
        ),
        list_filter(stored_ledger.codes, lambda code: not list_contains(known_codes, code)) as retired_codes
    from stored_ledger
    cross join (select list(code) as known_codes from standards)
    left join new_ids using (id_hash)
),

reviewed_items as materialized (
    select item_id, md5(item_id) as id_hash, position, text
    from source_items
    where md5(item_id) in (select id_hash from ledger)
),

today as (
    select reviewed_items.item_id, id_hash, raw.text as raw_text, reviewed_items.text
    from reviewed_items
    inner join raw using (position)
),

entries as (
    select
        ledger.* replace (coalesce(today.item_id, ledger.item_id) as item_id),
        today.item_id is null as is_gone,
        coalesce(
            text_hash = left(md5(without_spacing(raw_text)), $digits)
            -- An entry of format 5, which has no candidates, hashed the raw text with its spacing.
            or text_hash = left(md5(raw_text), $digits)
            or (candidates is null and without_spacing(reviewed_text) = without_spacing(today.text)),
            false
        ) as is_of_todays_text
    from ledger
    left join today using (id_hash)
)

select
    $source as source,
    item_id,
    codes,
    case
        when is_of_todays_text and reviewed_at = max(reviewed_at) over same_text
            then if(len(codes) = 0 and len(retired_codes) > 0, 'codes_retired', 'current')
        when bool_or(is_of_todays_text) over same_item then 'superseded'
        when reviewed_at < max(reviewed_at) over same_item then 'superseded'
        when is_gone then 'item_gone'
        else 'text_changed'
    end as status,
    bool_or(is_sample) over same_item as is_sample,
    reviewer,
    note,
    reviewed_text,
    reviewed_at,
    run_id,
    min(reviewed_at) filter (entries.is_sample) over same_item as sampled_at,
    min(reviewed_at) over same_item as first_reviewed_at,
    first(candidates order by reviewed_at) over same_item as first_candidates,
    first(probability order by reviewed_at) over same_item as first_probability,
    parts,
    retired_codes
from entries
window same_item as (partition by id_hash), same_text as (partition by id_hash, is_of_todays_text)
