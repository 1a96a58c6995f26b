-- One row per item, with its label.
--
-- code: The reviewer's label, else the first reference label, else the second opinion, else the model's first
--   candidate. Null if a reviewer found that no standard fits, or if there is no model yet.
-- probability: The chance that `predicted_code` is right. It is too high where the model trained on the item.
-- needs_review: Whether `predicted_code` is doubtful, even if there is a reference label. False once reviewed. Where
--   there is a second opinion, whether that is not accepted.
-- runner_up_texstr: How near the first two candidates are (TEXSTR). Null with `top_k = 1`.
-- run_id: The run in which the model first labeled this text.
-- review_reason: Why it needs review: `unsure`, `not_math`, `not_english`, `unread_formula` or `unlabeled` (no model).
-- item_metadata: The source's other columns. Read one with `item_metadata ->> 'channel'`.
-- item_title: As `items.title`.
-- item_unit: As `items.unit`.
-- second_opinion_llm: The LLM that was asked about the item, if one was.
-- second_opinion_reason: As `second_opinions.reason`.
-- all_codes: Every standard that the item teaches, `code` first, as in `item_standards`.
-- code_part: The lettered part of `code` that the reviewer or the reference label names, or else the predicted one.
-- predicted_part: The likeliest lettered part of `predicted_code`, if it has parts.
-- crosswalk_codes: What `crosswalk` links with `all_codes` in the other framework.
with labeled as (
    select
        items.source,
        items.item_id,
        items.kind,
        items.text,
        case
            when decided.codes is not null then decided.codes[1]
            else coalesce(items.reference_codes[1], opinion.codes[1], best.code)
        end as code,
        case
            when decided.codes is not null then 'review'
            when len(items.reference_codes) > 0 then 'reference'
            when len(opinion.codes) > 0 then 'second_opinion'
            when best.code is not null then 'prediction'
        end as label_origin,
        best.code as predicted_code,
        best.probability,
        runner_up.code as runner_up_code,
        items.depends_on_image,
        best.model_id,
        best.run_id,
        case
            when decided.codes is not null or opinion.is_accepted then null
            when best.code is null then 'unlabeled'
            when not opinion.is_accepted then coalesce(best.doubt, 'unsure')
            else best.doubt
        end as review_reason,
        items.metadata,
        items.title,
        items.unit,
        opinion.llm,
        opinion.reason,
        best.part as predicted_part,
        coalesce(decided.codes, nullif(items.reference_codes, [])) as given_codes,
        coalesce(decided.parts, items.reference_parts) as given_parts,
        further.codes as further_codes
    from items
    left join (
        select source, item_id, list(code order by place) as codes from further_standards group by all
    ) as further
        on items.source = further.source and items.item_id = further.item_id
    left join second_opinions as opinion on items.source = opinion.source and items.item_id = opinion.item_id
    left join (select * from reviews where status = 'current') as decided
        on items.source = decided.source and items.item_id = decided.item_id
    left join (select * from predictions where rank = 1) as best
        on items.source = best.source and items.item_id = best.item_id
    left join (select * from predictions where rank = 2) as runner_up
        on items.source = runner_up.source and items.item_id = runner_up.item_id
)

-- The last twelve names are unlike those of other tables, so that no join with those becomes ambiguous.
select
    labeled.source,
    labeled.item_id,
    labeled.kind,
    labeled.text,
    labeled.code,
    labeled.label_origin,
    labeled.predicted_code,
    labeled.probability,
    labeled.review_reason is not null as needs_review,
    standard_similarity.texstr as runner_up_texstr,
    labeled.depends_on_image,
    labeled.model_id,
    labeled.run_id,
    labeled.review_reason,
    standards.grade as standard_grade,
    standards.domain as standard_domain,
    standards.description as standard_description,
    labeled.metadata as item_metadata,
    labeled.title as item_title,
    labeled.unit as item_unit,
    labeled.llm as second_opinion_llm,
    labeled.reason as second_opinion_reason,
    case
        when label_origin = 'prediction' then [labeled.code] || coalesce(further_codes, [])
        when label_origin = 'second_opinion' then [labeled.code]
        else coalesce(given_codes, [])
    end as all_codes,
    case
        when given_codes is not null then [part for part in given_parts if part[:-2] = labeled.code][1]
        when labeled.code = predicted_code then predicted_part
    end as code_part,
    predicted_part,
    list_sort(list_distinct(flatten([coalesce(linked[one], []) for one in all_codes]))) as crosswalk_codes
from labeled
cross join (
    select map(list(code), list(other_codes)) as linked
    from (select code, list(other_code) as other_codes from crosswalk group by code)
)
left join standard_similarity
    on labeled.predicted_code = standard_similarity.reference_code and labeled.runner_up_code = standard_similarity.code
left join standards on labeled.code = standards.code
