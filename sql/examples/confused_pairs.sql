-- Which standards does the model confuse, on held-out rows? A pair must rest on more than one.
with misses as (
    select right_codes[1] as reference_code, predicted_code as code, count(*) as rows
    from held_out_items
    where not hit_at_1
    group by all
    having count(*) > 1
)

select reference_code, code as predicted_code, rows, texstr
from misses
inner join standard_similarity using (reference_code, code)
order by rows desc, reference_code, predicted_code
