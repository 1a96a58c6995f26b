"""A `youtube` source: bringing the store up to date, and reading its videos as raw records."""

import json
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from mathtag.core import progress
from mathtag.core.errors import InputError, MathtagError, reworded
from mathtag.core.project import Project
from mathtag.core.settings import FILE_NAME, Source
from mathtag.formats.readers.cells import encodable
from mathtag.tasks.ingest.records import Record
from mathtag.tasks.ingest.youtube.listings import Listing
from mathtag.tasks.ingest.youtube.store import Store
from mathtag.warehouse.lake import Lake


def has_worked(project: Project, source: Source) -> bool:
    """Whether the source has been published with data from the API, so that a failure must not stop the run."""
    return any(old.name == source.name and old.expires_at for old in Lake(project).manifest().sources)


def update(project: Project, source: Source, listings: list[Listing], kept: Store) -> dict[str, Any]:
    """Fetch what is new or due. Returns how that went, as fields of the source's state."""
    from mathtag.tasks.ingest.youtube.client import Client  # Google's library is slow to import
    from mathtag.tasks.ingest.youtube.fetch import Fetcher

    single = [listing.value for listing in listings if listing.type == "video"]
    kept.choose([(listing.key, listing.standard) for listing in listings], single)
    outcome: dict[str, Any] = {}
    try:
        with closing(Client(kept, project.settings.youtube)) as client:
            fetcher = Fetcher(client, kept, project.settings.youtube.refresh_days)
            try:
                fetcher.fetch(listings)
            finally:
                outcome = {"quota_units": client.calls["units"], "search_calls": client.calls["searches"]}
            spent = (f"{client.spent_today(bucket):,} of {most:,} {bucket}" for bucket, most in client.limits.items())
            progress.note(f"YouTube quota used today: {' and '.join(spent)}.")
        if fetcher.refusals:
            raise InputError(f"{' '.join(fetcher.refusals[:3])}\nMend or remove it in {FILE_NAME}.")
    except MathtagError as error:
        if not has_worked(project, source):
            raise reworded(error, f'Source "{source.name}": {error}') from None
        return outcome | {"status": "failed", "message": " ".join(str(error).split())}
    if fetcher.waiting:
        message = (
            f"YouTube's quota for today has run out, with {fetcher.waiting:,} list(s) of videos still to fetch. "
            "The first run after midnight, Pacific time, goes on from there."
        )
        return outcome | {"status": "incomplete", "message": message}
    return outcome


def video_records(kept: Store, kind: str) -> Iterator[Record]:
    for video, standards in kept.videos():
        url = f"https://www.youtube.com/watch?v={video.video_id}"
        metadata = {"url": url} | {
            name: getattr(video, name) for name in ("channel_id", "channel_title", "published_at")
        }
        yield {
            "location": url,
            "item_id": video.video_id,
            "kind": kind,
            "text": video.title or "",
            **dict.fromkeys(["standards", "grade", "split"], ""),
            "weak_standards": ";".join(standards),
            "channel": video.channel_title or "",
            "metadata": encodable(json.dumps(metadata, ensure_ascii=False)),
            "problem": "a private or deleted video" if video.title is None else None,
        }
