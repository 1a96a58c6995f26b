-- Audit: one row per key that stands twice in its table. Must be empty.
-- An item's ranks are 1, 2, 3 and so on, which their count and their sum show without a group for each rank.
select 'items' as "table", source, item_id from items group by source, item_id having count(*) > 1
union all
select 'reviews', source, item_id from reviews where status = 'current' group by source, item_id having count(*) > 1
union all
select 'second_opinions', source, item_id from second_opinions group by source, item_id having count(*) > 1
union all
select 'predictions', source, item_id
from predictions
group by source, item_id
having count(*) != max(rank) or 2 * sum(rank) != count(*) * (count(*) + 1)
