-- Audit: one row per code that is used but is no standard. Must be empty.
select code
from (
    select code from predictions
    union
    select unnest(reference_codes || weak_codes) from items
    union
    select unnest(codes) from reviews
    union
    select unnest(codes) from second_opinions
    union
    select unnest([from_code, to_code]) from prerequisites
)
anti join standards using (code)
