-- One row per candidate of an item that has reference labels.
--
-- reference_code: The reference label nearest to the candidate in `code`.
-- is_recovered: Whether the candidate is wrong, scores over the threshold, and is not subsequent.
with candidates as (
    select
        source,
        item_id,
        reference_codes,
        cast(unnest(range(1, top_k + 1)) as integer) as rank,
        unnest(codes[1:top_k]) as code
    from lake_candidates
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
