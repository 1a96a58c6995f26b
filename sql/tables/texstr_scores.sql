-- One row per prediction for an item with reference labels, against the nearest of them.
-- `is_recovered` marks a wrong prediction that scores over the threshold and does not come after that label.
select
    source,
    item_id,
    rank,
    code,
    reference_code,
    semantic,
    structural,
    texstr,
    is_subsequent,
    code != reference_code and texstr > threshold and not is_subsequent as is_recovered
from predictions
inner join (select source, item_id, unnest(reference_codes) as reference_code from items) using (source, item_id)
inner join standard_similarity using (reference_code, code)
cross join lake_info
qualify row_number() over (
    partition by source, item_id, rank order by code = reference_code desc, texstr desc, reference_code
) = 1
