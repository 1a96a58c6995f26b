-- One row per source and standard that rows of `held_out_items` have or are given. Most rest on few rows.
--
-- held_out: Rows that have the standard among their right ones.
-- predicted: Rows whose first candidate it is.
-- hits: Rows that are both.
-- precision: `hits / predicted`: how often this label is right. Null without such rows.
-- recall: `hits / held_out`: how much of the standard's content is found. Null without such rows.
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
