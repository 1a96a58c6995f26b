"""Fetching what is new or due, a page at a time, so that a run may stop after any page."""

import html
from typing import Any

from mathtag.core import progress
from mathtag.core.errors import InputError
from mathtag.core.settings import FILE_NAME
from mathtag.tasks.ingest.youtube import store
from mathtag.tasks.ingest.youtube.client import Client, OutOfQuota, Refused
from mathtag.tasks.ingest.youtube.listings import Listing
from mathtag.tasks.ingest.youtube.store import Cursor, Video

PAGE_SIZE = 50
# YouTube ends a search near 500 results and a playlist near 20,000, but empty pages may go on.
MAX_PAGES = {"search": 12, "playlist": 1000, "channel": 1000}

_HIDDEN_TITLES = ("Private video", "Deleted video")


def fetch_listings(client: Client, listings: list[Listing], refresh_days: int) -> int:
    """Bring the store up to date. Returns how many lists of videos must wait for tomorrow's quota."""
    due_before = store.now() - refresh_days * store.DAY
    cursors = {listing: client.store.cursor(listing.key) for listing in listings if listing.type != "video"}
    # Listings that are under way go first, and then the longest unread, so that none starves.
    queue = sorted(cursors.items(), key=lambda pair: (not pair[1].started_at, pair[1].listed_at or 0))
    waiting = 0
    refusals = []
    with progress.bar("Fetching from YouTube", len(queue)) as advance:
        for listing, cursor in queue:
            try:
                _read_listing(client, listing, cursor, due_before)
            except OutOfQuota:
                waiting += 1
            except Refused as error:
                refusals.append(f'YouTube refused the {listing.type} "{listing.value}": {error}.')
            advance(1)
    try:
        _refresh_videos(client, due_before)
    except OutOfQuota:
        waiting += 1
    spent = (f"{client.store.spent_today(bucket):,} of {limit:,} {bucket}" for bucket, limit in client.limits.items())
    progress.note(f"YouTube quota used today: {' and '.join(spent)}.")
    if refusals:
        raise InputError(f"{' '.join(refusals[:3])}\nMend or remove it in {FILE_NAME}.")
    return waiting


def _read_listing(client: Client, listing: Listing, cursor: Cursor, due_before: float) -> None:
    """Finish the pass that is under way, or make a new one."""
    if cursor.started_at is None:
        is_due = (cursor.listed_at or 0) <= due_before
        if listing.type == "search" and not is_due:
            return
        cursor.begin_pass(whole=is_due)
        if is_due and listing.type != "search":
            cursor.playlist_id = listing.value if listing.type == "playlist" else _uploads_of(client, listing.value)
    has_restarted = False
    used_tokens = set()
    while cursor.started_at is not None:
        used_tokens.add(cursor.page_token)
        try:
            page = _request_page(client, listing, cursor)
        except Refused as error:
            if cursor.page_token and not has_restarted:  # tokens go stale
                cursor.begin_pass(cursor.whole)
                has_restarted = True
                used_tokens.clear()
                continue
            has_shown_videos = cursor.total or cursor.page_token
            if listing.type != "channel" or "playlistNotFound" not in error.reasons or has_shown_videos:
                raise
            page = {}  # a channel without uploads
        _save_page(client, listing, cursor, page, used_tokens)


def _request_page(client: Client, listing: Listing, cursor: Cursor) -> dict[str, Any]:
    paging = {"maxResults": min(PAGE_SIZE, listing.limit or PAGE_SIZE), "pageToken": cursor.page_token}
    if listing.type == "search":
        return client.list("search", part="snippet", q=listing.value, type="video", **paging)
    return client.list("playlistItems", part="snippet,contentDetails", playlistId=cursor.playlist_id, **paging)


def _save_page(
    client: Client, listing: Listing, cursor: Cursor, page: dict[str, Any], used_tokens: set[str | None]
) -> None:
    """Store a page's videos, and move the cursor to the next page or end its pass."""
    videos = _videos_in(page)
    if listing.type == "search":
        videos = [video._replace(title=video.title and html.unescape(video.title)) for video in videos]
        videos = videos[: listing.limit - cursor.found]
    total = page.get("pageInfo", {}).get("totalResults")
    known = [client.store.knew(cursor, video.video_id) for video in videos]
    if listing.type == "playlist" and not cursor.whole:
        # A channel's new videos come first. A playlist's may be anywhere, so any sign of one means a whole pass.
        cursor.whole = total != cursor.total or not all(known)
    if not cursor.pages:
        cursor.total = total
    cursor.pages += 1
    cursor.found += len(videos)
    cursor.page_token = page.get("nextPageToken")
    caught_up = not cursor.whole and (listing.type == "playlist" or any(known[-1:]))
    has_enough = 0 < listing.limit <= cursor.found or cursor.pages >= MAX_PAGES[listing.type]
    if caught_up or has_enough or not cursor.page_token or cursor.page_token in used_tokens:
        cursor.listed_at = cursor.started_at if cursor.whole else cursor.listed_at
        cursor.started_at = cursor.page_token = None
    client.store.save(videos, cursor)


def _uploads_of(client: Client, channel: str) -> str:
    """The id of the playlist that holds a channel's uploads."""
    parameter = "forHandle" if channel.startswith("@") else "forUsername" if channel.startswith("user/") else "id"
    reply = client.list("channels", part="contentDetails", **{parameter: channel.removeprefix("user/")})
    try:
        return str(reply["items"][0]["contentDetails"]["relatedPlaylists"]["uploads"])
    except LookupError:
        raise Refused("there is no such channel", set()) from None


def _refresh_videos(client: Client, due_before: float) -> None:
    """Fetch single videos by id, and also those whose listing could not be read again in time."""
    due = client.store.due(due_before)
    for start in range(0, len(due), PAGE_SIZE):
        ids = due[start : start + PAGE_SIZE]
        shown = {video.video_id: video for video in _videos_in(client.list("videos", part="snippet", id=",".join(ids)))}
        client.store.save([shown.get(video_id, Video(video_id)) for video_id in ids])


def _videos_in(page: dict[str, Any]) -> list[Video]:
    """The videos on a page of a playlist, of a search or of a list of ids."""
    videos = []
    for item in page.get("items") or []:
        snippet = item.get("snippet") or {}
        resource = snippet.get("resourceId", item.get("id"))
        video_id = resource.get("videoId") if isinstance(resource, dict) else resource
        title: str | None = snippet.get("title", "")
        # In a playlist, `channelId` is the playlist's owner, and `publishedAt` is when the video was added to it.
        channel_id = snippet.get("videoOwnerChannelId", snippet.get("channelId"))
        channel_title = snippet.get("videoOwnerChannelTitle", snippet.get("channelTitle"))
        published_at = snippet.get("publishedAt")
        if "resourceId" in snippet:
            published_at = item.get("contentDetails", {}).get("videoPublishedAt")
            if title in _HIDDEN_TITLES and "videoOwnerChannelId" not in snippet:
                title = channel_id = channel_title = published_at = None
        if video_id:
            videos.append(Video(video_id, title, channel_id, channel_title, published_at))
    return videos
