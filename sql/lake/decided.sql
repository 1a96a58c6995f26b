-- Takes the place of `predicted.sql` where there are decisions. An item has those of its variants in its source, if
-- they agree. A random sample informs nothing, nor does an item with a reference label, which may be held out.

-- A family alone is too wide: 3 × 4 and 3.25 × 4.1 are one, and so are lessons with one body and different titles.
create or replace temp macro variant_key(title, text, grade, codes) as
to_json([title, regexp_replace(regexp_replace(text, '[^\d./]+', ' ', 'g'), '\d', '9', 'g'), grade, codes[1]]);

create or replace temp table {prefix}_family_decisions as
with informing as (
    select
        source,
        family,
        variant_key(title, text, grade, predictions.codes) as variant,
        any_value(decisions.codes) as decided,
        list(item_id) as decided_items
    from {prefix}_items
    inner join {prefix}_decisions as decisions using (source, item_id)
    left join {prefix}_predictions as predictions using (content_key)
    where status = 'current' and not is_sample and len(decisions.codes) > 0 and len(reference_codes) = 0
    group by source, family, variant
    having count(distinct decisions.codes) = 1
)

select source, family, list(informing) as decisions
from informing
group by source, family;

create or replace temp view {prefix}_predicted as
with matched as (
    select
        items.*,
        predictions.* exclude (content_key),
        list_filter(decisions, lambda one: one.variant = variant_key(title, text, grade, codes))[1] as decision
    from {prefix}_items as items
    left join {prefix}_predictions as predictions using (content_key)
    left join {prefix}_family_decisions using (source, family)
)

select
    * exclude (decision),
    decision.decided,
    coalesce(not list_contains(decision.decided_items, item_id) and len(reference_codes) = 0, false) as is_variant
from matched;
