-- One row per item whose decision an import has made, with its label before.
select source, item_id, decided.run_id, 'review' as cause, code as old_code, codes[1] as code, true as had_reference
from decided
inner join labeled_items using (source, item_id)
