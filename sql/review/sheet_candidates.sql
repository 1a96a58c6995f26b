-- The chosen items, the rest of their units and the reviewed items, with their predictions from the lake, which has
-- three candidates whatever `top_k` is.
create temp table sheet_items as
with chosen_units as (
    select source, lower(unit) as unit_name from items semi join chosen using (source, item_id) where unit is not null
),

wanted as (
    select source, item_id from chosen
    union
    select source, item_id from sheet_decisions
    union
    select source, item_id
    from warehouse.items as items
    semi join chosen_units on items.source = chosen_units.source and lower(unit) = unit_name
)

-- An archive's item may have the same text as a source's, and another model.
select lake_items.* replace (content_key || model_id as content_key)
from lake_items
semi join wanted using (source, item_id)
inner join (select source, item_id, model_id from warehouse.predictions where rank = 1) using (source, item_id);

create temp table sheet_predictions as
select distinct on (content_key) *
from (select * replace (content_key || model_id as content_key) from lake_predictions)
semi join sheet_items using (content_key);
