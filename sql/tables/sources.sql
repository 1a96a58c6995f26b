-- One row per source, with what became of the rows that were read from it.
select
    source,
    type,
    path,
    train,
    rows_read,
    coalesce(kept.items, 0) as items,
    coalesce(kept.repeats, 0) as repeats,
    coalesce(rejected.rejects, 0) as rejects,
    coalesce(kept.labeled, 0) as labeled,
    coalesce(kept.with_images, 0) as with_images,
    status,
    message,
    quota_units,
    search_calls,
    to_timestamp(expires_at) as expires_at,
    is_archive,
    read_at,
    changed_at,
    history_from,
    profile
from lake_sources
left join (
    select
        source,
        count(*) as items,
        cast(sum(repeats) as bigint) as repeats,
        count(*) filter (len(reference_codes) > 0) as labeled,
        count(*) filter (depends_on_image) as with_images
    from items
    group by source
) as kept using (source)
left join (select source, count(*) as rejects from rejects group by source) as rejected using (source)
order by source
