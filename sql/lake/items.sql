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
)

select
    $source as source,
    cleaned.item_id,
    position,
    location,
    kind,
    text,
    grade,
    depends_on_image,
    coalesce(
        list_filter(merged.codes, lambda code, place: list_position(merged.codes, code) = place),
        cleaned.reference_codes
    ) as reference_codes,
    coalesce(merged.parts, cleaned.reference_parts) as reference_parts,
    weak_codes,
    coalesce(merged.unusable_labels, cleaned.unusable_labels) as unusable_labels,
    coalesce(merged.given_split, cleaned.given_split) as given_split,
    family,
    content_key,
    metadata,
    title,
    unit,
    coalesce(merged.repeats, 0) as repeats
from cleaned
left join merged on cleaned.item_id = merged.item_id
where reason is null and position = coalesce(merged.first_position, position)
