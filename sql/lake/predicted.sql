-- One row per item, with the predictions for its text.
create or replace temp view {prefix}_predicted as
select items.*, predictions.* exclude (content_key), cast(null as text[]) as decided, false as is_variant
from {prefix}_items as items
left join {prefix}_predictions as predictions using (content_key)
