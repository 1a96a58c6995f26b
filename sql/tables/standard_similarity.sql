-- One row per ordered pair of standards.
--
-- reference_code: The first standard of the pair. `code` is the second.
-- has_links: False if either standard has no prerequisite link. `structural` then follows the
--   hierarchy of a user's framework, or else repeats `semantic`.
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
