-- One row per source or archive, with what became of the rows that were read from it.
--
-- type: `file`, `assistments`, `youtube` or `answers`.
-- path: What it reads.
-- train: Whether models may learn from it.
-- rows_read: Always `items + repeats + rejects`.
-- items: Rows that became items; of the type `answers`, rows of `answer_scores`.
-- repeats: Rows that repeat an item's id and text.
-- rejects: Rows that were not kept.
-- labeled: Items with a reference label.
-- with_images: Items that depend on an image.
-- status: `complete`, `incomplete`, `failed` or `retired`.
-- message: Why it is not complete.
-- quota_units: YouTube's quota that the last run spent.
-- search_calls: YouTube searches that it made.
-- expires_at: When its oldest row from YouTube's API must go.
-- is_archive: Whether backfills made it.
-- read_at: When its rows were last found good.
-- changed_at: When they last differed.
-- history_from: Its history up to then has been pruned.
-- profile: `accurate` or `fast`. Of an archive, its last backfill's.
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
