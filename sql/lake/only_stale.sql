-- Narrows the lake's views of one source to its `stale_items`.
create or replace temp table stale_rows as from lake_items semi join stale_items using (source, item_id);

create or replace temp table stale_predictions as from lake_predictions semi join stale_rows using (content_key);

create or replace temp table stale_splits as from lake_splits semi join stale_rows using (source, item_id);

create or replace temp view lake_items as from stale_rows;

create or replace temp view lake_predictions as from stale_predictions;

create or replace temp view lake_splits as from stale_splits;
