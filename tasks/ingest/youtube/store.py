"""What has been fetched from YouTube, how far each listing has got, and the quota spent.

It is SQLite, outside the manifest: a page and its token must be kept together even if the run then fails, since
quota cannot be had back.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from mathtag import sql
from mathtag.core.errors import MathtagError
from mathtag.core.project import Project
from mathtag.core.version import FORMAT_VERSION, check_format
from mathtag.tasks.ingest.youtube.listings import Listing

DAY = 24 * 60 * 60
# YouTube allows 30 days. A nightly run must not find the data a few hours past that.
KEPT_SECONDS = 29 * DAY


class Video(NamedTuple):
    video_id: str
    title: str | None = None
    """None if the video is private or deleted."""
    channel_id: str | None = None
    channel_title: str | None = None
    published_at: str | None = None


@dataclass
class Cursor:
    """How far a listing has been read. It is read in passes, and one that is not `whole` only looks for new videos."""

    listing: str
    playlist_id: str | None = None
    started_at: float | None = None
    """When the pass under way began. None between passes."""
    whole: bool = True
    page_token: str | None = None
    pages: int = 0
    found: int = 0
    total: int | None = None
    """The playlist's size as YouTube last gave it, which is only a hint of change."""
    listed_at: float | None = None
    """When the last whole pass began."""

    def begin_pass(self, whole: bool) -> None:
        self.started_at = now()
        self.whole = whole
        self.page_token = None
        self.pages = self.found = 0


def now() -> float:
    return time.time()


def store_path(project: Project) -> Path:
    return project.lake / "youtube.sqlite"


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.db = connection

    def choose(self, listings: list[Listing]) -> None:
        """Say which source is being read. `due`, `videos` and `expires_at` are about its videos."""
        with self.db:
            self.db.executescript("delete from chosen_listings; delete from chosen_videos")
            for listing in listings:
                self.db.execute("insert into chosen_listings values (?, ?)", [listing.key, listing.standard])
                if listing.type == "video":
                    self.db.execute("insert into chosen_videos values (?)", [listing.value])

    def cursor(self, listing: str) -> Cursor:
        row = self.db.execute("select * from listings where listing = ?", [listing]).fetchone()
        return Cursor(*row) if row else Cursor(listing)

    def save(self, videos: list[Video], cursor: Cursor | None = None) -> None:
        """Store videos, and in the same transaction the cursor of the listing that they came from."""
        with self.db:
            rows = [(*video, now()) for video in videos]
            self.db.executemany("insert or replace into videos values (?, ?, ?, ?, ?, ?)", rows)
            if not cursor:
                return
            members = [(cursor.listing, video.video_id, now()) for video in videos]
            self.db.executemany("insert or replace into members values (?, ?, ?)", members)
            self.db.execute("insert or replace into listings values (?, ?, ?, ?, ?, ?, ?, ?, ?)", astuple(cursor))
            if cursor.started_at is None and cursor.whole:  # a whole pass has ended: drop what it did not see
                unseen = "delete from members where listing = ? and listed_at < ? returning video_id"
                dropped = self.db.execute(unseen, [cursor.listing, cursor.listed_at]).fetchall()
                unlisted = "video_id = ? and not exists (select 1 from members where video_id = videos.video_id)"
                self.db.executemany(f"delete from videos where {unlisted}", dropped)

    def knew(self, cursor: Cursor, video_id: str) -> bool:
        """Whether the listing had the video before the pass under way."""
        query = "select 1 from members where listing = ? and video_id = ? and listed_at < ?"
        return bool(self.db.execute(query, [cursor.listing, video_id, cursor.started_at]).fetchone())

    def due(self, fetched_before: float) -> list[str]:
        """The ids of the videos that are missing or old, oldest first."""
        query = """select video_id from chosen left join videos using (video_id)
            where coalesce(fetched_at, 0) < ? order by coalesce(fetched_at, 0), video_id"""
        return [video_id for (video_id,) in self.db.execute(query, [fetched_before])]

    def videos(self) -> Iterator[tuple[Video, list[str]]]:
        """Each video with its weak labels."""
        query = f"select {', '.join(Video._fields)}, standards from chosen join videos using (video_id) order by 1"
        for *fields, standards in self.db.execute(query):
            yield Video(*fields), sorted(standards.split(";")) if standards else []

    def expires_at(self) -> float:
        [(oldest,)] = self.db.execute("select min(fetched_at) from chosen join videos using (video_id)")
        return (oldest or now()) + KEPT_SECONDS

    def spent_today(self, bucket: str) -> int:
        row = self.db.execute("select calls from quota where day = ? and bucket = ?", [_today(), bucket]).fetchone()
        return row[0] if row else 0

    def spend(self, bucket: str) -> None:
        with self.db:
            calls = self.spent_today(bucket) + 1
            self.db.execute("insert or replace into quota values (?, ?, ?)", [_today(), bucket, calls])


def _today() -> str:
    """Quota starts anew at midnight, Pacific time."""
    return datetime.fromtimestamp(now(), ZoneInfo("America/Los_Angeles")).date().isoformat()


@contextmanager
def open_store(project: Project) -> Iterator[Store]:
    """Open the store, and delete what has expired."""
    path = store_path(project)
    path.parent.mkdir(exist_ok=True)
    try:
        with closing(sqlite3.connect(path)) as connection:
            [(version,)] = connection.execute("pragma user_version")
            check_format(version or FORMAT_VERSION, path)  # a new file has none yet
            connection.executescript(sql.read("lake/youtube_store"))
            if not version:
                connection.execute(f"pragma user_version = {FORMAT_VERSION}")
            with connection:
                cutoff = [now() - KEPT_SECONDS]
                connection.execute("delete from videos where fetched_at <= ?", cutoff)
                connection.execute("delete from listings where coalesce(listed_at, started_at) <= ?", cutoff)
                connection.execute("delete from members where video_id not in (select video_id from videos)")
            yield Store(connection)
    except sqlite3.DatabaseError as error:
        raise MathtagError(
            f"{path} cannot be used: {error}.\nIf it is damaged, delete it; the next run fetches from YouTube again."
        ) from error
