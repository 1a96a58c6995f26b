-- One row per source and basis in `held_out_items`: how far the source's predictions can be trusted.
--
-- basis: `sample` for random samples, else `reference`.
-- held_out: The number of rows measured.
-- confident_share: The share of rows that would need no review.
-- confident_precision: The share of those rows whose first candidate is right.
with families as (
    select
        source,
        basis,
        count(*) as rows,
        count(*) filter (hit_at_1) as hits,
        count(*) filter (hit_at_3) as hits_at_3,
        count(*) filter (is_confident) as confident,
        count(*) filter (is_confident and hit_at_1) as confident_hits,
        sum(hits) over (partition by source, basis) / sum(rows) over (partition by source, basis) as share
    from held_out_items
    inner join (select source, item_id, family from items) using (source, item_id)
    group by source, basis, family
),

shares as (
    select
        source,
        basis,
        cast(sum(rows) as bigint) as held_out,
        sum(hits) / held_out as acc_at_1,
        sum(hits_at_3) / held_out as acc_at_3,
        sum(confident) / held_out as confident_share,
        sum(confident_hits) / nullif(sum(confident), 0) as confident_precision,
        -- As many independent rows say as much (Kish's design effect).
        case
            when acc_at_1 in (0, 1) then count(*)
            else held_out / greatest(1, sum(pow(hits - share * rows, 2)) / (held_out * acc_at_1 * (1 - acc_at_1)))
        end as effective
    from families
    group by source, basis
),

intervals as (
    select
        *,
        (acc_at_1 * effective + 1.92) / (effective + 3.84) as center,
        1.96 * sqrt(effective * acc_at_1 * (1 - acc_at_1) + 0.96) / (effective + 3.84) as reach
    from shares
)

select
    source,
    basis,
    held_out,
    acc_at_1,
    greatest(center - reach, 0) as low,
    least(center + reach, 1) as high,
    acc_at_3,
    confident_share,
    confident_precision
from intervals
