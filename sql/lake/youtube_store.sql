-- The tables of lake/youtube.sqlite, in SQLite's dialect. Times are Unix times.

-- Deleted rows are overwritten, so that expired titles do not linger in the file.
pragma secure_delete = on;

-- One row per video, as last fetched.
create table if not exists videos (
    video_id text primary key, title text, channel_id text, channel_title text, published_at text, fetched_at real
);

-- One row per channel, playlist or search, with the fields of `Progress`.
create table if not exists listings (
    listing text primary key, playlist_id text, started_at real, whole integer, page_token text,
    pages integer, found integer, total integer, listed_at real
);

-- One row per video in a listing.
create table if not exists members (listing text, video_id text, listed_at real, primary key (listing, video_id));
create index if not exists members_by_video on members (video_id);

-- One row per day, in Pacific time, and kind of quota.
create table if not exists quota (day text, bucket text, calls integer, primary key (day, bucket));

-- One row per video of the source at hand.
create temp table chosen_listings (listing text, standard text);
create temp table chosen_videos (video_id text);
create temp view chosen as
select video_id, group_concat(standard, ';') as standards
from (
    select video_id, standard from members inner join chosen_listings using (listing)
    union
    select video_id, null from chosen_videos
)
group by video_id;
