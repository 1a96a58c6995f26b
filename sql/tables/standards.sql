-- One row per standard.
--
-- grade: `K`, `1` to `8`, or `HS`.
-- domain: Such as `EE`, or in high school `HSA.REI`.
-- domain_name: The domain in words.
-- cluster: Such as `8.EE.A`.
-- description: The wording, with its examples in place.
-- statement: The wording without examples and notes.
-- examples: The examples that the wording gives.
-- notes: Its footnotes, and closing sentences on scope.
-- origin: Whose wording it is. `builtin` is model-written.
-- position: Orders the standards from kindergarten up.
select code, grade, domain, domain_name, cluster, description, statement, examples, notes, origin, position
from lake_standards
order by position
