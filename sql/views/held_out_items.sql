-- One row per item with a known label that the model has not learned: from the `test` split, a source with `train =
-- false`, an archive or a random sample. Reference labels of `validation` rows are left out if the source trains
-- models. The review queue holds the hard cases, so its decisions count only where they correct a reference label or a
-- sample also drew the item. If the model was trained on such a decision before the sample was imported, the item is
-- scored by the candidates that it had when first reviewed.
--
-- basis: `sample` for a decision in a random sample, else `reference`.
-- right_codes: The item's standards. Empty if a reviewer found that none fits, which counts as a miss.
-- is_confident: Whether the prediction would need no review.
-- hit_at_1: Whether the first candidate is right.
-- hit_at_3: Whether one of the first three candidates (or `top_k`, if that is fewer) is right.
with known as (
    select
        source,
        item_id,
        kind,
        case when decided.is_sample then 'sample' else 'reference' end as basis,
        coalesce(decided.codes, reference_codes) as right_codes,
        case when train and (split != 'test' or len(reference_codes) = 0) then first_reviewed_at end as teaches_from,
        sampled_at as teaches_until,
        coalesce(first_candidates, []) as first_candidates,
        first_probability
    from items
    inner join sources using (source)
    left join (select * from reviews where status = 'current') as decided using (source, item_id)
    where case when len(reference_codes) > 0 then split = 'test' or not train else decided.is_sample end
),

predicted as (
    select
        source,
        item_id,
        model_id,
        list(code order by rank) as candidates,
        arg_min(probability, rank) as probability,
        any_value(doubt) as doubt
    from predictions
    semi join known using (source, item_id)
    where rank <= 3
    group by source, item_id, model_id
),

scored as (
    select
        known.*,
        len([moment for moment in learned_at if moment > teaches_from and moment < teaches_until]) > 0 as is_learned,
        case when is_learned then first_candidates else candidates end as unaided_candidates,
        case when is_learned then coalesce(first_probability, 0) else probability end as unaided_probability,
        doubt
    from known
    inner join predicted using (source, item_id)
    inner join (
        -- A corrected model has learned twice: in its training, and when it was made.
        select
            model.model_id,
            [
                coalesce(teacher.created_at, model.created_at),
                cast(coalesce(teacher.card, model.card) ->> 'trained_at' as timestamptz)
            ] as learned_at
        from models as model
        left join models as teacher on model.teacher_id = teacher.model_id
    ) using (model_id)
)

select
    source,
    item_id,
    kind,
    basis,
    right_codes,
    unaided_candidates[1] as predicted_code,
    unaided_probability as probability,
    doubt is null and not is_learned as is_confident,
    coalesce(list_contains(right_codes, predicted_code), false) as hit_at_1,
    list_has_any(right_codes, unaided_candidates) as hit_at_3
from scored
