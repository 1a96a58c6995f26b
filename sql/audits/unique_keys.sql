-- Audit: one row per key that stands twice in its table. Must be empty.
-- An item's predictions are written together, so a second set shows in the first rank.
select 'items' as "table", source, item_id from items group by source, item_id having count(*) > 1
union all
select 'predictions', source, item_id from predictions where rank = 1 group by source, item_id having count(*) > 1
