-- One row per template family with something to review, the most useful first. Its most doubtful item represents it. A
-- reviewed family returns only for a changed text or a disputed reference label.
--
-- code: The item's current label.
-- reason: `text_changed` or `codes_retired` since its review; `disputed`, if the model is sure of a standard that is
--   not a reference label; or, without a reference label, `unsure`, `not_math`, `not_english` or `unread_formula`.
-- family_items: How many of the family's items need checking.
-- priority: How much a decision would teach. It starts from the chance that the label is wrong, or a quarter of that
--   for text that is not math or not English. It grows with the family, and with the other doubts in the item's unit,
--   or without one, of its predicted standard. It shrinks with each of those that is reviewed or comes before it. A
--   lapsed review outranks everything.
with doubts as (
    select
        source,
        item_id,
        kind,
        text,
        family,
        to_json([source, grade, coalesce(lower(unit), code)]) as topic,
        decided.item_id is not null as is_decided,
        coalesce(reference_codes[1], second_code, code) as label,
        code as predicted_code,
        probability,
        case
            when is_decided then null
            when lapsed.status is not null then lapsed.status
            when len(reference_codes) = 0 and is_accepted then null
            when len(reference_codes) = 0 and not is_accepted then coalesce(doubt, 'unsure')
            when len(reference_codes) = 0 then doubt
            when doubt is null and not list_contains(reference_codes, code) then 'disputed'
        end as reason,
        case reason
            when 'text_changed' then 100
            when 'codes_retired' then 100
            when 'disputed' then probability
            when 'unsure' then 1 - probability
            else (1 - probability) / 4
        end as chance_of_fault
    from items
    inner join (select * from predictions where rank = 1) using (source, item_id)
    left join (
        select source, item_id, codes[1] as second_code, is_accepted from second_opinions
    ) using (source, item_id)
    left join (
        select distinct source, item_id, status from reviews where status in ('text_changed', 'codes_retired')
    ) as lapsed using (source, item_id)
    left join (select source, item_id from reviews where status = 'current') as decided using (source, item_id)
),

topics as (
    select topic, count(*) as decided_items from doubts where is_decided group by topic
),

settled as (
    select family from items semi join (select * from reviews where status = 'current') using (source, item_id)
),

families as (
    select *, count(*) over (partition by family) as family_items
    from doubts
    where
        reason in ('text_changed', 'codes_retired', 'disputed')
        or (reason is not null and family not in (select family from settled))
    qualify row_number() over (partition by family order by chance_of_fault desc, source, item_id) = 1
),

ranked as (
    select
        *,
        chance_of_fault * (1 + ln(family_items)) as own_worth,
        1 + ln(count(*) over (partition by topic)) as reach,
        coalesce(decided_items, 0) + row_number() over (
            partition by topic order by chance_of_fault * (1 + ln(family_items)) desc, source, item_id
        ) as place
    from families
    left join topics using (topic)
)

select
    source,
    item_id,
    kind,
    text,
    label as code,
    predicted_code,
    probability,
    reason,
    family,
    family_items,
    round(case when chance_of_fault > 1 then own_worth else own_worth * sqrt(reach / place) end, 4) as priority
from ranked
order by priority desc, source, item_id
