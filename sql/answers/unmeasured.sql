-- One row per distinct answer, question and references that has no measures yet, in an order that repeats itself.
select distinct on (content_key) content_key, answer, question, "references", reason
from kept
anti join known using (content_key)
order by content_key
