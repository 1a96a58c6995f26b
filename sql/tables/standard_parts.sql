-- One row per lettered part of a Common Core standard. A user's framework has none.
--
-- part: The part's code, such as `4.NF.B.3c`.
-- code: Its standard.
-- description: A model-written summary of the part.
select part, code, description
from lake_parts
