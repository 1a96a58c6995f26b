-- One row per standard.
--
-- grade: `K`, `1` to `8`, or `HS`. A user's framework may have courses and bands too, or no grades.
-- domain: The domain's code, such as `EE`, or `HSA.REI` in high school. In a user's framework, the parent.
-- domain_name: The domain in words.
-- cluster: The cluster's code, such as `8.EE.A`. In a user's framework, the parent.
-- description: The wording with its examples, without footnote marks. The model and TEXSTR read this.
-- statement: The wording without examples and notes.
-- examples: The passages of the wording that start with "For example" or "Example".
-- notes: The footnotes, and closing sentences on scope.
-- origin: Where the wording came from. `builtin` wording is model-written.
-- position: Sorts the standards from kindergarten up, or as the framework's file lists them.
select code, grade, domain, domain_name, cluster, description, statement, examples, notes, origin, position
from lake_standards
order by position
