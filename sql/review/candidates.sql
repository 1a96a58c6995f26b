-- One row per wanted item of a source, with the model's first three candidates.
select item_id, list(code order by rank) as candidates, arg_min(probability, rank) as probability
from predictions
where source = $source and rank <= 3 and item_id in (select unnest($wanted))
group by item_id
