-- One row per input row of an answers source that is neither scored nor a repeat of one that is.
select $source as source, answer_id as item_id, position, location, reason, answer as text
from judged
where reason is not null
order by position
