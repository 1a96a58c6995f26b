-- One row per item of a source whose rows in the warehouse may have changed, though its model and the settings have
-- not: it is new, gone or edited, or has another second opinion, or a decision or one of those items can inform it.
with old_rows as (
    select item_id, hash(*columns(* exclude (position, location))) as row_hash, unit from old_items
),

new_rows as (
    select item_id, hash(*columns(* exclude (position, location))) as row_hash, unit from new_items
),

changed as materialized (
    select item_id, old_rows.unit as old_unit
    from old_rows
    full join new_rows using (item_id)
    where old_rows.row_hash is distinct from new_rows.row_hash
),

decided as (
    select item_id from old_decisions union select item_id from new_decisions
),

decided_families as (
    select family from old_items semi join decided using (item_id)
    union
    select family from new_items semi join decided using (item_id)
),

touched as materialized (
    select item_id from changed
    union
    select item_id from new_items semi join decided_families using (family)
    union
    select item_id
    from ((from old_opinions except from new_opinions) union (from new_opinions except from old_opinions))
),

units as (
    select lower(old_unit) as unit_name from changed
    union
    select lower(unit) from new_items semi join touched using (item_id) where unit is not null
)

select $source as source, item_id from touched
union
select $source, item_id from new_items semi join units on lower(unit) = unit_name
