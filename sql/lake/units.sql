-- The one rule for how a unit's items inform each other's labels, as a step over their stored predictions.
-- `labels` names a table with each item's source, position, grade, unit, family, codes, probabilities and flag, and the
-- standards that a reviewer has `decided` for it or a variant, if any.

-- "Unit 1" is another unit in each grade, and in each backfill of an archive, whose positions are 2^40 apart.
create or replace temp macro unit_key(source, position, grade, unit) as
if(unit is null, null, md5_number(to_json([source, cast(position >> 40 as text), grade, lower(unit)])));

-- A candidate gains only where the rest of its unit gives it more than this probability, on average. In a unit of
-- unrelated items none does, and nothing changes.
create or replace temp macro least_support() as 0.025;

-- A reviewer's decision counts in its unit for as much as this many sure predictions.
create or replace temp macro decision_weight() as 3;

-- What an item says of its unit.
create or replace temp macro voted_codes(codes, decided) as coalesce(decided, codes);

create or replace temp macro voted_shares(probabilities, decided) as
coalesce(list_transform(decided, lambda code: decision_weight() / len(decided)), probabilities);

-- One row per unit, with the summed probabilities of the standards that stand out in it. The variants of a template
-- count as one item, since they are right or wrong together.
create or replace temp macro unit_totals(labels) as table
with members as not materialized (
    select
        unit_key(source, position, grade, unit) as unit_key,
        md5_number(family) as family,
        voted_codes(codes, decided) as codes,
        voted_shares(probabilities, decided) as probabilities
    from query_table(labels) as item
    where unit is not null and item.codes is not null and (flag is null or decided is not null)
),

families as materialized (
    select unit_key, family, count(*) as variants, count(*) over (partition by unit_key) - 1 as other_families
    from members
    group by unit_key, family
),

votes as (
    select unit_key, other_families, variants, unnest(codes) as code, unnest(probabilities) as probability
    from members
    inner join families using (unit_key, family)
    where other_families > 0
),

-- Decimals add up to the same total in any order.
totals as (
    select unit_key, other_families, code, cast(sum(cast(probability / variants as decimal(18, 12))) as double) as total
    from votes
    group by unit_key, other_families, code
    having total > least_support() * other_families
)

select unit_key, other_families, list(code) as unit_codes, list(total) as unit_totals
from totals
group by unit_key, other_families;

-- For each of an item's candidates, the factor by which the other items of its unit raise its odds.
create or replace temp macro unit_factors(codes, own_codes, own_shares, unit_codes, unit_totals, other_families) as
list_transform(
    codes,
    lambda code: greatest(
        1,
        (unit_totals[list_position(unit_codes, code)] - coalesce(own_shares[list_position(own_codes, code)], 0))
        / other_families / least_support()
    )
);

-- A unit's items tend to be wrong together, so the first label's chance goes only part of the way from what its own
-- text gives to what the unit makes of it.
create or replace temp macro chance_in_unit(own, with_unit) as 0.5 * own + 0.5 * with_unit;

-- The rows of `labels`, with their candidates as the `totals` of their units reorder them.
create or replace temp macro in_units(labels, totals) as table
with raised as (
    select
        item.*,
        case
            when unit_codes is not null and flag is null
                then unit_factors(
                    codes,
                    voted_codes(codes, decided),
                    voted_shares(probabilities, decided),
                    unit_codes,
                    unit_totals,
                    other_families
                )
        end as factors
    from query_table(labels) as item
    left join query_table(totals) as its_unit on unit_key(source, position, grade, unit) = its_unit.unit_key
),

reordered as (
    select
        *,
        case
            when list_max(factors) > 1 then list_transform(factors, lambda factor, place: factor * probabilities[place])
        end as odds,
        list_grade_up(odds, 'desc') as places,
        list_sum(odds) + greatest(0, 1 - list_sum(probabilities)) as all_odds,
        chance_in_unit(probabilities[places[1]], odds[places[1]] / all_odds) as chance,
        least(chance / odds[places[1]], (1 - chance) / greatest(all_odds - odds[places[1]], 1e-9)) as scale
    from raised
)

select * exclude (factors, odds, places, all_odds, chance, scale) replace (
    if(odds is null, codes, list_select(codes, places)) as codes,
    if(
        odds is null,
        probabilities,
        list_transform(places, lambda place, rank: round(if(rank = 1, chance, scale * odds[place]), 4))
    ) as probabilities
)
from reordered;
