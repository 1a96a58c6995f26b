"""Fetching what is new or due, a page at a time, so that a run may stop after any page."""

import html
from dataclasses import dataclass, field, replace
from typing import Any

from mathtag.core import progress
from mathtag.tasks.ingest.youtube import store
from mathtag.tasks.ingest.youtube.client import PAGE_SIZE, Client, OutOfQuota, Refused
from mathtag.tasks.ingest.youtube.listings import Listing
from mathtag.tasks.ingest.youtube.store import Progress, Video

# YouTube ends a search near 500 results and a playlist near 20,000, but empty pages may go on.
MOST_PAGES = {"search": 12, "playlist": 1000, "channel": 1000}

_HIDDEN_TITLES = ("Private video", "Deleted video")


@dataclass
class Fetcher:
    client: Client
    kept: store.Store
    refresh_days: int
    waiting: int = 0
    """Listings that quota ran out on; the videos to refresh count as one."""
    refusals: list[str] = field(default_factory=list)

    def fetch(self, listings: list[Listing]) -> None:
        """Listings that are under way go first, and then the longest unread, so that none starves."""
        due_before = store.now() - self.refresh_days * store.DAY
        states = {listing: self.kept.progress(listing.key) for listing in listings if listing.type != "video"}
        with progress.bar("Fetching from YouTube", len(states)) as advance:
            for listing in sorted(states, key=lambda one: (not states[one].started_at, states[one].listed_at or 0)):
                try:
                    self._read(listing, states[listing], due_before)
                except OutOfQuota:
                    self.waiting += 1
                except Refused as error:
                    self.refusals.append(f"YouTube refused {listing}: {error}.")
                advance(1)
        try:
            self._refresh_videos(due_before)
        except OutOfQuota:
            self.waiting += 1

    def _read(self, listing: Listing, state: Progress, due_before: float) -> None:
        if state.started_at is None:
            is_due = (state.listed_at or 0) <= due_before
            if listing.type == "search" and not is_due:
                return
            state = _begun(state, whole=is_due)
            if is_due and listing.type != "search":
                state.playlist_id = listing.value if listing.type == "playlist" else self._uploads(listing.value)
        restarted, tokens = False, set[str | None]()
        while state.started_at is not None:
            tokens.add(state.page_token)
            try:
                reply = self._page(listing, state)
            except Refused as error:
                has_shown_videos = state.total or state.page_token
                if listing.type == "channel" and "playlistNotFound" in error.reasons and not has_shown_videos:
                    reply = {}  # a channel without uploads
                elif state.page_token and not restarted:  # tokens go stale
                    state, restarted, tokens = _begun(state, state.whole), True, set()
                    continue
                else:
                    raise
            self._take(listing, state, reply, tokens)

    def _page(self, listing: Listing, state: Progress) -> dict[str, Any]:
        paging = {"maxResults": min(PAGE_SIZE, listing.most or PAGE_SIZE), "pageToken": state.page_token}
        if listing.type == "search":
            return self.client.list("search", part="snippet", q=listing.value, type="video", **paging)
        return self.client.list("playlistItems", part="snippet,contentDetails", playlistId=state.playlist_id, **paging)

    def _take(self, listing: Listing, state: Progress, reply: dict[str, Any], tokens: set[str | None]) -> None:
        videos = list(filter(None, map(_video, reply.get("items") or [])))
        if listing.type == "search":
            videos = [video._replace(title=video.title and html.unescape(video.title)) for video in videos]
            videos = videos[: listing.most - state.found]
        total = reply.get("pageInfo", {}).get("totalResults")
        known = [self.kept.knew(state, video.video_id) for video in videos]
        if listing.type == "playlist" and not state.whole:
            # A channel's new videos come first. A playlist's may be anywhere, so any sign of one means a whole pass.
            state.whole = total != state.total or not all(known)
        if not state.pages:
            state.total = total
        state.pages += 1
        state.found += len(videos)
        state.page_token = reply.get("nextPageToken")
        caught_up = not state.whole and (listing.type == "playlist" or any(known[-1:]))
        enough = 0 < listing.most <= state.found or state.pages >= MOST_PAGES[listing.type]
        if caught_up or enough or not state.page_token or state.page_token in tokens:
            state.listed_at = state.started_at if state.whole else state.listed_at
            state.started_at = state.page_token = None
        self.kept.save_page(state, videos)

    def _uploads(self, channel: str) -> str:
        by = "forHandle" if channel.startswith("@") else "forUsername" if channel.startswith("user/") else "id"
        reply = self.client.list("channels", part="contentDetails", **{by: channel.removeprefix("user/")})
        try:
            return str(reply["items"][0]["contentDetails"]["relatedPlaylists"]["uploads"])
        except LookupError:
            raise Refused("there is no such channel", set()) from None

    def _refresh_videos(self, due_before: float) -> None:
        """Single videos, and those whose listing could not be read again in time."""
        while ids := self.kept.due(due_before, PAGE_SIZE):
            reply = self.client.list("videos", part="snippet", id=",".join(ids))
            shown = {video.video_id: video for video in filter(None, map(_video, reply.get("items") or []))}
            self.kept.save_videos([shown.get(video_id, Video(video_id)) for video_id in ids])


def _begun(state: Progress, whole: bool) -> Progress:
    return replace(state, started_at=store.now(), whole=whole, page_token=None, pages=0, found=0)


def _video(item: dict[str, Any]) -> Video | None:
    """An item of a playlist, of a search or of a list of videos. None for what is no video."""
    snippet, its_id = item.get("snippet") or {}, item.get("id")
    in_playlist = "resourceId" in snippet
    holder = snippet["resourceId"] if in_playlist else its_id
    if not (video_id := holder.get("videoId") if isinstance(holder, dict) else holder):
        return None
    if in_playlist and snippet.get("title") in _HIDDEN_TITLES and "videoOwnerChannelId" not in snippet:
        return Video(video_id)
    # In a playlist, `channelId` is the playlist's owner, and `publishedAt` is when the video was added to it.
    published_at = item.get("contentDetails", {}).get("videoPublishedAt") if in_playlist else snippet.get("publishedAt")
    channel = (snippet.get(f"videoOwnerChannel{name}", snippet.get(f"channel{name}")) for name in ("Id", "Title"))
    return Video(video_id, snippet.get("title", ""), next(channel), next(channel), published_at)
