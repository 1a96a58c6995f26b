-- The chosen items and the rest of their units, with their candidates from the lake, which has three whatever `top_k`
-- is.
create temp table sheet_predicted as
with chosen_units as (
    select source, lower(unit) as unit_name from items semi join chosen using (source, item_id) where unit is not null
),

wanted as (
    select source, item_id from chosen
    union
    select source, item_id
    from items
    semi join chosen_units on items.source = chosen_units.source and lower(unit) = unit_name
)

select distinct on (source, item_id) lake_items.*, codes, probabilities, lake_predictions.flag
from lake_items
semi join wanted using (source, item_id)
inner join (select source, item_id, model_id from predictions where rank = 1) using (source, item_id)
inner join lake_predictions using (content_key, model_id);

create temp view sheet_totals as from unit_totals('sheet_predicted');

create temp view sheet_candidates as from in_units('sheet_predicted', 'sheet_totals');
