"""A `youtube` source: bringing the store up to date, and reading its videos as raw records."""

import json
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from mathtag.core.errors import MathtagError, cause_of, reworded
from mathtag.core.project import Project
from mathtag.core.settings import Source
from mathtag.core.words import counted
from mathtag.formats.readers.cells import encodable
from mathtag.tasks.ingest.youtube.listings import Listing
from mathtag.tasks.ingest.youtube.store import Store
from mathtag.warehouse.lake import Lake


def has_worked(project: Project, source: Source) -> bool:
    """Whether the source has been published with data from the API, so that a failure must not stop the run."""
    return any(old.name == source.name and old.expires_at for old in Lake(project).manifest().sources)


def update(project: Project, source: Source, listings: list[Listing], store: Store) -> dict[str, Any]:
    """Fetch what is new or due. Returns how that went, as fields of the source's state."""
    from mathtag.tasks.ingest.youtube import client, fetch  # noqa: PLC0415 - Google's client is slow to import

    store.choose(listings)
    outcome: dict[str, Any] = {}
    try:
        with closing(client.Client(store, project.settings.youtube)) as api:
            try:
                waiting = fetch.fetch_listings(api, listings, project.settings.youtube.refresh_days)
            finally:
                outcome = {"quota_units": api.calls["units"], "search_calls": api.calls["searches"]}
    except MathtagError as error:
        if not has_worked(project, source):
            raise reworded(error, f'Source "{source.name}": {error}') from None
        return outcome | {"status": "failed", "message": cause_of(error)}
    if waiting:
        outcome["status"] = "incomplete"
        outcome["message"] = (
            f"YouTube's quota for today has run out, with {counted(waiting, 'list')} of videos still to fetch. "
            "The first run after midnight, Pacific time, goes on from there."
        )
    return outcome


def video_records(store: Store, kind: str) -> Iterator[dict[str, Any]]:
    for video, standards in store.videos():
        url = f"https://www.youtube.com/watch?v={video.video_id}"
        details = {name: getattr(video, name) for name in ("channel_id", "channel_title", "published_at")}
        yield {
            "location": url,
            "item_id": video.video_id,
            "kind": kind,
            "text": video.title or "",
            **dict.fromkeys(["standards", "grade", "split", "title", "unit"], ""),
            "weak_standards": ";".join(standards),
            "channel": video.channel_title or "",
            "metadata": encodable(json.dumps({"url": url, **details}, ensure_ascii=False)),
            "problem": "a private or deleted video" if video.title is None else None,
        }
