-- One row per item with a known label that no model has learned: one of the `test` split, of a source with
-- `train = false`, of an archive, or of a random sample. A decision from the review queue counts only where it corrects a
-- reference label, since the queue holds the hard cases.
--
-- basis: `sample` for a random sample's decision, else `reference`.
-- right_codes: The item's standards. Empty where a reviewer found that none fits, which makes any prediction a miss.
-- is_confident: Whether the prediction would need no review.
-- hit_at_1: Whether the first candidate is right.
-- hit_at_3: Whether one of the first three is, of those that `top_k` keeps.
with known as (
    select
        source,
        item_id,
        kind,
        case when decided.is_sample then 'sample' else 'reference' end as basis,
        coalesce(decided.codes, reference_codes) as right_codes
    from items
    inner join sources using (source)
    left join (select * from reviews where status = 'current') as decided using (source, item_id)
    where case when len(reference_codes) > 0 then split = 'test' or not train else decided.is_sample end
),

scored as (
    select
        source,
        item_id,
        kind,
        basis,
        right_codes,
        model_id,
        arg_min(code, rank) as predicted_code,
        arg_min(probability, rank) as probability,
        any_value(flag) as flag,
        bool_or(list_contains(right_codes, code)) as hit_at_3
    from known
    inner join predictions using (source, item_id)
    where rank <= 3
    group by source, item_id, kind, basis, right_codes, model_id
)

select
    source,
    item_id,
    kind,
    basis,
    right_codes,
    predicted_code,
    probability,
    flag is null and probability >= review_below as is_confident,
    list_contains(right_codes, predicted_code) as hit_at_1,
    hit_at_3
from scored
inner join model_calibration using (model_id, kind)
