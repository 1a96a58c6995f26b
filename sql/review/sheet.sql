-- One row per chosen item, in their order, with the columns of a reviewer's sheet but for its own columns and its key.
with chosen_items as (
    select source, item_id, grade, unit, title, text, metadata, location, reference_codes, codes, place, reason
    from chosen
    inner join sheet_candidates using (source, item_id)
),

earlier as (
    select source, item_id, arg_max(codes || retired_codes, reviewed_at) as earlier_codes
    from reviews
    group by source, item_id
)

select
    item_id,
    chosen_items.grade,
    unit,
    title,
    text,
    cast(null as text) as decision,
    first_choice.code || ': ' || first_choice.description as candidate_1,
    second_choice.code || ': ' || second_choice.description as candidate_2,
    third_choice.code || ': ' || third_choice.description as candidate_3,
    -- A random sample checks the LLM too, and so must not be led by it.
    case
        when opinion.llm is not null and chosen_items.reason != 'sample'
            then concat_ws(
                ' ', coalesce(its_choice.code || ' (' || its_choice.description || ')', 'none'), opinion.reason
            )
    end as second_opinion,
    nullif(array_to_string(reference_codes, '; '), '') as reference,
    if(len(earlier_codes) = 0, 'none', array_to_string(earlier_codes, '; ')) as earlier_review,
    chosen_items.reason as why,
    cast(null as text) as note,
    cast(null as text) as reviewer,
    link_of(metadata, location) as link,
    source,
    metadata,
    if(chosen_items.reason != 'sample', its_choice.code, null) as second_code,
    first_choice.code as code_1,
    second_choice.code as code_2,
    third_choice.code as code_3,
    'none' as no_code
from chosen_items
left join earlier using (source, item_id)
left join second_opinions as opinion using (source, item_id)
left join standards as first_choice on chosen_items.codes[1] = first_choice.code
left join standards as second_choice on chosen_items.codes[2] = second_choice.code
left join standards as third_choice on chosen_items.codes[3] = third_choice.code
left join standards as its_choice on opinion.codes[1] = its_choice.code
order by place, source, item_id
