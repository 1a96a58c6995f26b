-- One row: how many items have gained reference labels since the last publish, and how many of those labels are
-- just what the model had predicted.
select count(*) as gained, count(*) filter (reference_codes = codes[1:len(reference_codes)]) as echoed
from lake_items
inner join lake_predictions using (content_key)
anti join (from published_items where len(reference_codes) > 0) using (content_key)
where len(reference_codes) > 0
