-- One row per prediction for an item with reference labels, against the nearest of them.
--
-- code: The prediction.
-- reference_code: The nearest reference label.
-- is_recovered: Whether it is wrong, scores over the threshold, and does not come after that label.
with candidates as (
    select
        source,
        item_id,
        reference_codes,
        cast(unnest(range(1, top_k + 1)) as integer) as rank,
        unnest(codes[1:top_k]) as code
    from lake_items
    inner join lake_predictions using (content_key)
    cross join lake_info
    where len(reference_codes) > 0
)

select
    source,
    item_id,
    rank,
    code,
    reference_code,
    semantic,
    structural,
    texstr,
    is_subsequent,
    code != reference_code and texstr > threshold and not is_subsequent as is_recovered
from (select source, item_id, rank, code, unnest(reference_codes) as reference_code from candidates)
inner join standard_similarity using (reference_code, code)
cross join lake_info
qualify row_number() over (
    partition by source, item_id, rank order by code = reference_code desc, texstr desc, reference_code
) = 1
