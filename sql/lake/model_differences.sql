-- One row per item whose label is the model's, with the first candidate of a trial's model.
select
    source,
    item_id,
    labeled_items.code as old_code,
    labeled_items.probability as old_probability,
    trial.codes[1] as code,
    trial.probabilities[1] as probability,
    texstr,
    labeled_items.text,
    labeled_items.code != trial.codes[1] as moves
from labeled_items
inner join (select source, item_id, codes, probabilities from trial_candidates) as trial using (source, item_id)
left join standard_similarity on labeled_items.code = reference_code and trial.codes[1] = standard_similarity.code
where label_origin = 'prediction'
