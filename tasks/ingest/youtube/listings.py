"""What a source asks of YouTube: channels, playlists, videos and searches, as people write them."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from mathtag.core.codes import NotAStandard
from mathtag.core.errors import InputError
from mathtag.core.framework import Framework
from mathtag.core.settings import FILE_NAME, Source

ListingType = Literal["channel", "playlist", "video", "search"]

_URL = re.compile(r"(?:https?://)?(?:[\w-]+\.)?(?:youtube(?:-nocookie)?\.com|youtu\.be)(?:/|$)", re.IGNORECASE)
_CHANNEL_ID = r"UC[\w-]{22}"
_PLAYLIST_ID = r"(?:PL|UU|OL|FL)[\w-]{10,}"
_VIDEO_ID = re.compile(r"[\w-]{11}", re.ASCII)
_EXAMPLES = {"channel": "@handle or UC... id", "playlist": "PL... id", "video": "11-character id"}


class Listing(NamedTuple):
    type: ListingType
    value: str
    """An id, a search's words, or for a channel also `@handle` or `user/name`."""
    limit: int = 0
    """How many results of a search to keep."""
    standard: str | None = None
    """The weak label of what a search finds."""

    @property
    def key(self) -> str:
        return f"search:{self.limit}:{self.value}" if self.type == "search" else f"{self.type}:{self.value}"


def is_address(path: str) -> bool:
    """Whether a source's `path` names something on YouTube. A video's id does not, as a folder may look like one."""
    return bool(_URL.match(path) or re.fullmatch(rf"@[^/\\]+|{_CHANNEL_ID}|{_PLAYLIST_ID}", path))


def listings_of(source: Source, framework: Framework) -> list[Listing]:
    """All that a source asks for. That is nothing if it is only a file of titles."""
    listings = [_parse(source, source.path, None)] if source.path and is_address(source.path) else []
    listings += [_parse(source, written.strip(), "channel") for written in source.channels]
    listings += [_parse(source, written.strip(), "playlist") for written in source.playlists]
    listings += [_parse(source, written.strip(), "video") for written in source.videos]
    listings += [Listing("search", words, source.search_results) for words in source.searches]
    codes = [code for written in source.search_standards for code in _codes(source, written, framework)]
    for code in codes:  # another framework's code may look like one of Common Core's, and mean something else
        words = f"{code} common core math" if framework.is_common_core else f"{framework[code].statement[:100]} math"
        listings.append(Listing("search", words, source.search_results, code))
    return list(dict.fromkeys(listings))


def _parse(source: Source, written: str, wanted: ListingType | None) -> Listing:
    """The listing that a URL, an id or a handle names. A `path` has no wanted type."""
    url = _URL.match(written)
    if url and written[url.end() :].startswith("c/"):
        raise InputError(
            f'Source "{source.name}": YouTube\'s API cannot look up "{written}", and the handle of that name may be '
            f"someone else's.\nOpen the channel's page, and put the @handle that it shows in {FILE_NAME}."
        )
    for listing in _in_url(written) if url else _as_id(written, wanted):
        if wanted in (None, listing.type):
            return listing
    raise InputError(
        f'Source "{source.name}": "{written}" names no YouTube {wanted or "channel, playlist or video"}.\n'
        f"In {FILE_NAME}, give its URL{f', or its {_EXAMPLES[wanted]}' if wanted else ''}."
    )


def _as_id(written: str, wanted: ListingType | None) -> Iterator[Listing]:
    """What a text that is no URL may name."""
    if re.fullmatch(rf"{_CHANNEL_ID}|@[^\s/\\]+", written):
        yield Listing("channel", written)
    elif wanted == "channel" and re.fullmatch(rf"(?!{_PLAYLIST_ID}$)[\w.-]+", written):
        yield Listing("channel", f"@{written}")
    if re.fullmatch(r"[\w-]+", written):
        yield Listing("playlist", written)
    if _VIDEO_ID.fullmatch(written):
        yield Listing("video", written)


def _in_url(written: str) -> Iterator[Listing]:
    """What a URL names. It may be both a playlist and a video in it."""
    url = urlsplit(written if "://" in written else f"https://{written}")
    query = parse_qs(url.query)
    first, second, *_ = [*unquote(url.path).strip("/").split("/"), ""]
    yield from (Listing("playlist", value) for value in query.get("list", []))
    videos = [first] if url.netloc.lower().endswith("youtu.be") else query.get("v", [])
    if first in ("shorts", "embed", "live", "v"):
        videos = [second]
    yield from (Listing("video", value) for value in videos if _VIDEO_ID.fullmatch(value))
    if first.startswith("@"):
        yield Listing("channel", first)
    elif second and first in ("channel", "user"):
        yield Listing("channel", second if first == "channel" else f"user/{second}")


def _codes(source: Source, written: str, framework: Framework) -> list[str]:
    """The standards of a grade, a domain or a cluster; one standard; or all."""
    start = re.sub(r"[-\s]", ".", written.strip().upper())
    codes = [code for code in framework.codes if start in ("ALL", code[:2]) or code.startswith(f"{start}.")]
    try:
        return codes or [framework.parse_code(written)]
    except NotAStandard as error:
        raise InputError(
            f'Source "{source.name}": "{written}" in search_standards is {error}.\n'
            'Use "all", a grade ("6", "HS"), a domain ("8.EE"), a cluster or a standard.'
        ) from None
