-- One row per labeled text that neither model trained on, and may not: a seeded sample of each kind.
select
    first(title order by source, item_id) as title,
    first(text order by source, item_id) as text,
    kind,
    min(family) as family,
    any_value(grade) as grade,
    list_distinct(flatten(list(reference_codes))) as codes
from items
anti join trained_on using (family)
where len(reference_codes) > 0 and (split != 'train' or source in (select source from lake_sources where not train))
group by content_key, kind
qualify row_number() over (partition by kind order by content_key) <= $most
order by content_key
