-- One row per item of a source. Repeats (the same id and text) merge into the first, which gains their labels.
with merged as (
    select
        item_id,
        first_position,
        count(*) - 1 as repeats,
        flatten(list(reference_codes order by position)) as codes,
        list_sort(list_distinct(flatten(list(reference_parts)))) as parts,
        list_sort(list_distinct(flatten(list(unusable_labels)))) as unusable_labels,
        -- Where repeats disagree, the most held-out split is the safe one.
        arg_max(given_split, list_position(['train', 'validation', 'test'], given_split)) as given_split
    from cleaned
    inner join shared_ids using (item_id)
    where text = first_text and kind = first_kind
    group by item_id, first_position
),

single_rows as (
    select *, 0 as repeats from cleaned anti join shared_ids using (item_id) where reason is null
),

first_rows as (
    select
        cleaned.* replace (
            list_filter(codes, lambda code, place: list_position(codes, code) = place) as reference_codes,
            merged.parts as reference_parts,
            merged.unusable_labels as unusable_labels,
            merged.given_split as given_split
        ),
        repeats
    from cleaned
    inner join merged on position = first_position
)

select
    $source as source,
    item_id,
    position,
    location,
    kind,
    text,
    grade,
    depends_on_image,
    reference_codes,
    reference_parts,
    weak_codes,
    unusable_labels,
    given_split,
    family,
    content_key,
    metadata,
    title,
    unit,
    repeats
from (from single_rows union all from first_rows)
