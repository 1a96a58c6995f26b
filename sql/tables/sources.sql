-- One row per source or archive. For a source of answers, `items` counts its rows in `answer_scores`.
--
-- type: `file`, `assistments`, `youtube` or `answers`.
-- path: What the source reads.
-- train: Whether models may learn from it.
-- labeled: The number of items with a reference label.
-- with_images: The number of items that depend on an image.
-- status: `complete`, `incomplete`, `failed` or `retired`.
-- message: Why it is not complete.
-- quota_units: The YouTube quota that the last run spent.
-- search_calls: The YouTube searches that the last run made.
-- expires_at: When its oldest row from the YouTube API must be removed.
-- is_archive: Whether backfills made it.
-- read_at: When its rows were last read successfully.
-- changed_at: When its rows last changed.
-- history_from: Its history before this time has been pruned.
-- profile: `accurate` or `fast`. An archive has the profile of its last backfill.
select
    source,
    type,
    path,
    train,
    rows_read,
    coalesce(kept.items, answers) as items,
    coalesce(kept.repeats, answer_repeats) as repeats,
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
