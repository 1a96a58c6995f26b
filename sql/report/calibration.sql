-- One row per fifth of the range of first probabilities that has held-out rows: how often they are right.
select
    cast(least(floor(probability * 5), 4) * 20 as integer) as low,
    count(*) as rows,
    avg(probability) as expected,
    count(*) filter (hit_at_1) as hits
from held_out_items
group by low
order by low
