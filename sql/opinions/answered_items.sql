-- One row per item of a source whose question has an answer.
select source, item_id, kind, reference_codes, answers.*
from source_items
inner join answers on question_key(kind, title, text, grade, unit) = question
order by position
