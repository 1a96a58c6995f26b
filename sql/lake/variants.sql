-- A variant of a reviewed item gets that item's standards. The model's other candidates follow, and share what is left.
create or replace temp macro variant_chance() as 0.9;

create or replace temp view {prefix}_candidates as
with ordered as (
    select
        *,
        case
            when is_variant and codes is not null
                then (decided || list_filter(codes, lambda code: not list_contains(decided, code)))[1:len(codes)]
        end as new_codes
    from {prefix}_in_units
)

select * exclude (new_codes) replace (
    coalesce(new_codes, codes) as codes,
    coalesce(
        list_transform(new_codes, lambda code, rank: case
            when rank = 1 and code = codes[1] then greatest(variant_chance(), probabilities[1])
            when list_contains(decided, code) then variant_chance()
            else round((1 - variant_chance()) * probabilities[list_position(codes, code)], 4)
        end),
        probabilities
    ) as probabilities,
    if(new_codes is null, further_codes, decided[2:]) as further_codes
)
from ordered;
