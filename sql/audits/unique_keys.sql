-- Audit: one row per key that stands twice in its table. Must be empty.
select 'items' as "table", source, item_id from items group by source, item_id having count(*) > 1
union all
select 'predictions', source, item_id from predictions group by source, item_id, rank having count(*) > 1
