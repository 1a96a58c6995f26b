-- Views that lead from the items and the predictions for their texts to one row per item, with its final candidates.
create or replace temp view {prefix}_predicted as
select items.*, predictions.* exclude (content_key)
from {prefix}_items as items
left join {prefix}_predictions as predictions using (content_key);

create or replace temp view {prefix}_unit_totals as from unit_totals('{prefix}_predicted');

create or replace temp view {prefix}_candidates as from in_units('{prefix}_predicted', '{prefix}_unit_totals');
