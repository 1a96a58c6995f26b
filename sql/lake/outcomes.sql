-- One row per labeled item of a split: whether the model got it right, and whether TEXSTR recovers a miss.
-- Past `$most`, they are a sample.
with scored as (
    select
        source,
        item_id,
        items.kind,
        left(items.text, 300) as text,
        items.family,
        coalesce(items.grade, its_standard.grade) as grade,
        items.reference_codes,
        codes,
        probabilities,
        [codes[1]] || list_filter(coalesce(further_codes, []), lambda code: code != codes[1]) as standards,
        part_of(codes[1], parts) as part,
        list_filter(items.reference_parts, lambda part: part[:-2] = codes[1]) as right_parts,
        flag,
        doubt,
        items.family in (select family from trained_on) as overlap
    from items
    inner join (from lake_labels where len(reference_codes) > 0) using (source, item_id)
    left join lake_standards as its_standard on items.reference_codes[1] = its_standard.code
    where len(items.reference_codes) > 0 and codes is not null and $split in (split, 'all')
    order by md5(concat_ws(' ', source, item_id))
    limit $most
),

-- For each set of reference labels, whether each wrong label would be recovered.
wrong_labels as (
    select
        reference_codes,
        code,
        first(texstr > $threshold and not is_subsequent order by texstr desc, reference_code) as recovered
    from (select distinct reference_codes, unnest(reference_codes) as reference_code from scored)
    inner join standard_similarity using (reference_code)
    where not list_contains(reference_codes, code)
    group by reference_codes, code
),

chances as (
    select reference_codes, avg(cast(recovered as integer)) as chance
    from wrong_labels
    group by reference_codes
)

select
    source,
    item_id,
    scored.kind,
    text,
    family,
    grade,
    overlap,
    scored.reference_codes,
    codes[1] as code,
    probabilities[1] as probability,
    flag is not null as flagged,
    doubt is null as accepted,
    list_contains(scored.reference_codes, codes[1]) as hit_at_1,
    list_has_any(scored.reference_codes, codes[1:3]) as hit_at_3,
    len(standards) as standards,
    len(list_intersect(standards, scored.reference_codes)) as right_standards,
    case when len(right_parts) > 0 then coalesce(list_contains(right_parts, part), false) end as part_is_right,
    coalesce(recovered, false) as recovered,
    chance
from scored
left join wrong_labels on scored.reference_codes = wrong_labels.reference_codes and codes[1] = wrong_labels.code
left join chances on scored.reference_codes = chances.reference_codes
order by source, item_id
