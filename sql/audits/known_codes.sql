-- Audit: one row per code that is used but is no standard. Must be empty. An archive may be of an earlier edition.
with of_sources as (
    select source, code from predictions
    union
    select source, unnest(reference_codes || weak_codes) from items
    union
    select source, unnest(codes) from second_opinions
)

select code
from (
    select code from of_sources anti join backfills using (source)
    union
    select unnest(codes) from reviews
    union
    select unnest([from_code, to_code]) from prerequisites
)
anti join standards using (code)
