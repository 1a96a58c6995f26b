-- One row per item, with its candidates in its unit. With decisions, the predictions are joined once and kept, since
-- that join and the units' would not fit in DuckDB's memory together.
create or replace temp view {prefix}_in_units as
with with_predictions as {materialized} (from {prefix}_predicted),

of_units as (from unit_totals('with_predictions'))

from in_units('with_predictions', 'of_units');
