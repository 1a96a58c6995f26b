-- One row per source and standard in `held_out_items`. Most of these figures rest on few rows.
--
-- held_out: The rows for which this standard is right.
-- predicted: The rows for which it is the first candidate.
-- hits: The rows for which it is both.
-- precision: `hits / predicted`: how often this label is right. Null if `predicted` is 0.
-- recall: `hits / held_out`: how much of the standard's content is found. Null if `held_out` is 0.
with mentions as (
    select
        source,
        unnest(list_distinct(list_append(right_codes, predicted_code))) as code,
        right_codes,
        predicted_code
    from held_out_items
)

select
    source,
    code,
    count(*) filter (list_contains(right_codes, code)) as held_out,
    count(*) filter (code = predicted_code) as predicted,
    count(*) filter (list_contains(right_codes, code) and code = predicted_code) as hits,
    hits / nullif(predicted, 0) as "precision",
    hits / nullif(held_out, 0) as recall
from mentions
group by source, code
