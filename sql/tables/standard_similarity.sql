-- One row per ordered pair of standards. `is_subsequent`: the graph has a path from `reference_code` to `code`.
-- Where either has no link, `has_links` is false and `structural` repeats `semantic`.
select
    reference_code,
    code,
    semantic,
    structural,
    alpha * semantic + (1 - alpha) * structural as texstr,
    is_subsequent,
    has_links
from lake_similarity
cross join lake_info
order by reference_code, code
