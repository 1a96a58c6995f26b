-- One row per source and kind, and in an archive per backfill too.
--
-- needs_review: The number of items that need review.
select
    source,
    kind,
    model_id,
    count(*) as items,
    count(*) filter (decided.codes is null and not coalesce(is_accepted, doubt is null)) as needs_review
from lake_labels
left join (select source, item_id, is_accepted from lake_opinions) using (source, item_id)
left join (select source, item_id, codes from reviews where status = 'current') as decided using (source, item_id)
group by all
