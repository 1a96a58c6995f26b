"""What has been fetched from YouTube, how far each listing has got, and the quota spent.

It is SQLite, outside the manifest: a page and its token must be kept together even if the run then fails, since
quota cannot be had back.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import NamedTuple

from mathtag import sql
from mathtag.core.errors import MathtagError
from mathtag.core.project import Project
from mathtag.core.version import FORMAT_VERSION, check_format

DAY = 24 * 60 * 60
# YouTube allows 30 days. A nightly run must not find the data a few hours past that.
KEPT_SECONDS = 29 * DAY


class Video(NamedTuple):
    video_id: str
    title: str | None = None
    """None for one that is private or deleted."""
    channel_id: str | None = None
    channel_title: str | None = None
    published_at: str | None = None


@dataclass
class Progress:
    """A listing is read in passes. One that is not `whole` only looks for new videos."""

    listing: str
    playlist_id: str | None = None
    started_at: float | None = None
    """Of the pass under way, if there is one."""
    whole: bool = True
    page_token: str | None = None
    pages: int = 0
    found: int = 0
    total: int | None = None
    """The playlist's size as YouTube last gave it, which is only a hint of change."""
    listed_at: float | None = None
    """When the last whole pass began."""


def now() -> float:
    return time.time()


def store_path(project: Project) -> Path:
    return project.lake / "youtube.sqlite"


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.db = connection

    def progress(self, listing: str) -> Progress:
        row = self.db.execute("select * from listings where listing = ?", [listing]).fetchone()
        return Progress(*row) if row else Progress(listing)

    def save_page(self, progress: Progress, videos: list[Video]) -> None:
        """Keep a page with the place to go on from. The end of a whole pass drops what it did not see."""
        with self.db:
            self._put(videos)
            members = [(progress.listing, video.video_id, now()) for video in videos]
            self.db.executemany("insert or replace into members values (?, ?, ?)", members)
            if progress.started_at is None and progress.whole:
                unseen = "delete from members where listing = ? and listed_at < ? returning video_id"
                dropped = self.db.execute(unseen, [progress.listing, progress.listed_at]).fetchall()
                unlisted = "video_id = ? and not exists (select 1 from members where video_id = videos.video_id)"
                self.db.executemany(f"delete from videos where {unlisted}", dropped)
            self.db.execute("insert or replace into listings values (?, ?, ?, ?, ?, ?, ?, ?, ?)", astuple(progress))

    def save_videos(self, videos: list[Video]) -> None:
        with self.db:
            self._put(videos)

    def _put(self, videos: list[Video]) -> None:
        rows = [(*video, now()) for video in videos]
        self.db.executemany("insert or replace into videos values (?, ?, ?, ?, ?, ?)", rows)

    def knew(self, progress: Progress, video_id: str) -> bool:
        """Whether the listing had the video before the pass under way."""
        query = "select 1 from members where listing = ? and video_id = ? and listed_at < ?"
        return bool(self.db.execute(query, [progress.listing, video_id, progress.started_at]).fetchone())

    def choose(self, listings: Iterable[tuple[str, str | None]], video_ids: Iterable[str]) -> None:
        """Say what the source at hand consists of: listings, each with its weak label or None, and single videos."""
        with self.db:
            self.db.execute("delete from chosen_listings")
            self.db.execute("delete from chosen_videos")
            self.db.executemany("insert into chosen_listings values (?, ?)", listings)
            self.db.executemany("insert into chosen_videos values (?)", ([video_id] for video_id in video_ids))

    def due(self, fetched_before: float, most: int) -> list[str]:
        """The chosen videos that are missing or old, oldest first."""
        query = """select video_id from chosen left join videos using (video_id)
            where coalesce(fetched_at, 0) < ? order by coalesce(fetched_at, 0), video_id limit ?"""
        return [video_id for (video_id,) in self.db.execute(query, [fetched_before, most])]

    def videos(self) -> Iterator[tuple[Video, list[str]]]:
        """The chosen videos, with their weak labels."""
        query = f"select {', '.join(Video._fields)}, standards from chosen join videos using (video_id) order by 1"
        for *fields, standards in self.db.execute(query):
            yield Video(*fields), sorted(standards.split(";")) if standards else []

    def expires_at(self) -> float:
        [(oldest,)] = self.db.execute("select min(fetched_at) from chosen join videos using (video_id)")
        return (oldest or now()) + KEPT_SECONDS

    def expire(self) -> None:
        with self.db:
            cutoff = [now() - KEPT_SECONDS]
            self.db.execute("delete from videos where fetched_at <= ?", cutoff)
            self.db.execute("delete from listings where coalesce(listed_at, started_at) <= ?", cutoff)
            self.db.execute("delete from members where video_id not in (select video_id from videos)")

    def spent(self, day: str, bucket: str) -> int:
        row = self.db.execute("select calls from quota where day = ? and bucket = ?", [day, bucket]).fetchone()
        return row[0] if row else 0

    def spend(self, day: str, bucket: str) -> None:
        with self.db:
            self.db.execute("insert or replace into quota values (?, ?, ?)", [day, bucket, self.spent(day, bucket) + 1])


@contextmanager
def open_store(project: Project) -> Iterator[Store]:
    """The store, rid of what has expired."""
    path = store_path(project)
    path.parent.mkdir(exist_ok=True)
    try:
        with closing(sqlite3.connect(path)) as connection:
            [(version,)] = connection.execute("pragma user_version")
            check_format(version or FORMAT_VERSION, path)  # a new file has none yet
            connection.executescript(sql.read("lake/youtube_store"))
            if not version:
                connection.execute(f"pragma user_version = {FORMAT_VERSION}")
            store = Store(connection)
            store.expire()
            yield store
    except sqlite3.DatabaseError as error:
        raise MathtagError(
            f"{path} cannot be used: {error}.\nIf it is damaged, delete it; the next run fetches from YouTube again."
        ) from error
