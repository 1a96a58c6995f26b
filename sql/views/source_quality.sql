-- One row per source and basis that has rows in `held_out_items`: how far its predictions can be trusted.
--
-- basis: `sample` for random samples, else `reference`.
-- held_out: How many rows the figures rest on.
-- acc_at_1: The share whose first candidate is right.
-- low: The lower end of Wilson's 95% interval for that. It is too narrow where many rows repeat a text.
-- high: Its upper end.
-- acc_at_3: The share with a right candidate among the first three.
-- confident_share: The share that would need no review.
-- confident_precision: The share of those whose first candidate is right.
with shares as (
    select
        source,
        basis,
        count(*) as held_out,
        avg(cast(hit_at_1 as integer)) as acc_at_1,
        avg(cast(hit_at_3 as integer)) as acc_at_3,
        avg(cast(is_confident as integer)) as confident_share,
        avg(cast(hit_at_1 as integer)) filter (is_confident) as confident_precision,
        (acc_at_1 * held_out + 1.92) / (held_out + 3.84) as center,
        1.96 * sqrt(held_out * acc_at_1 * (1 - acc_at_1) + 0.96) / (held_out + 3.84) as reach
    from held_out_items
    group by source, basis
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
from shares
