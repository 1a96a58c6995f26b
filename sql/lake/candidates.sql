-- Views that lead from the predictions for the items' texts to one row per item, with its candidates in its unit.
create or replace temp view {prefix}_unit_totals as from unit_totals('{prefix}_predicted');

create or replace temp view {prefix}_in_units as from in_units('{prefix}_predicted', '{prefix}_unit_totals');
