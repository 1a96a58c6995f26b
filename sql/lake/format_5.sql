-- Views that hide those of a warehouse of format 5, and have the columns that it lacks.

-- It does not say which rows changed, so all count as changed.
create temp view item_versions as select source, item_id, cast('infinity' as timestamptz) as changed_at from items;

create temp view items as select *, null::text as title, null::text as unit from warehouse.items;

create temp view label_history as select *, null::text as old_text from warehouse.label_history;

create temp view item_standards as select *, []::text[] as parts from warehouse.item_standards;

create temp view labeled_items as
select
    labeled.*,
    coalesce(decided.codes, nullif(reference_codes, []), list_filter([code], lambda one: one is not null)) as all_codes,
    null::text as code_part,
    []::text[] as crosswalk_codes
from warehouse.labeled_items as labeled
inner join (select source, item_id, reference_codes from warehouse.items) using (source, item_id)
left join (select source, item_id, codes from reviews where status = 'current') as decided using (source, item_id);

create temp view answer_scores as
select
    *,
    coalesce(learned_score, semantic_score) as overall_score,
    null::boolean as equivalent,
    null::text as equivalence_reason
from warehouse.answer_scores;
