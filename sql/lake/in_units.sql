-- One row per item, with its candidates in its unit.
create or replace temp table unit_members as
select source, position, grade, unit, family, codes, probabilities, flag, decided
from {prefix}_predicted
where unit is not null;

create or replace temp table {prefix}_unit_totals as from unit_totals('unit_members');

drop table unit_members;

create or replace temp view {prefix}_in_units as from in_units('{prefix}_predicted', '{prefix}_unit_totals');
