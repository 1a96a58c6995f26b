-- One row: how many of a source's items have gained reference labels since the last publish, and how many of those
-- labels are just what a model had predicted or an LLM had answered.
with predictions as (
    select content_key, codes from published_predictions
    union all
    select content_key, codes from published_candidates where unit is not null or is_variant
    union all
    select content_key, codes from published_opinions inner join published_items using (source, item_id)
),

gained as (
    select bool_or(reference_codes[1] = codes[1] and list_has_all(codes, reference_codes)) as is_echo
    from new_items
    inner join predictions using (content_key)
    anti join (from published_items where len(reference_codes) > 0) using (content_key)
    where len(reference_codes) > 0
    group by item_id
)

select count(*) as gained, count(*) filter (is_echo) as echoed
from gained
