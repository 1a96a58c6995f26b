"""What a source asks of YouTube: channels, playlists, videos and searches, as people write them."""

import re
from typing import Literal, NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from mathtag.core.codes import NotAStandard
from mathtag.core.errors import InputError
from mathtag.core.framework import Framework
from mathtag.core.settings import FILE_NAME, Source

ListingType = Literal["channel", "playlist", "video", "search"]

_URL = re.compile(r"(?:https?://)?(?:[\w-]+\.)?(?:youtube(?:-nocookie)?\.com|youtu\.be)(?:/|$)", re.IGNORECASE)
_IDS: dict[ListingType, re.Pattern[str]] = {
    "channel": re.compile(r"UC[\w-]{22}|@[^\s/\\]+"),
    "playlist": re.compile(r"(?:PL|UU|OL|FL)[\w-]{10,}"),
    "video": re.compile(r"[\w-]{11}", re.ASCII),
}
_EXAMPLES = {"channel": "@handle or UC... id", "playlist": "PL... id", "video": "11-character id"}


class Listing(NamedTuple):
    type: ListingType
    value: str
    """An id, a search's words, or for a channel also `@handle` or `user/name`."""
    most: int = 0
    """Of a search's results."""
    standard: str | None = None
    """The weak label of what a search finds."""

    @property
    def key(self) -> str:
        return f"search:{self.most}:{self.value}" if self.type == "search" else f"{self.type}:{self.value}"

    def __str__(self) -> str:
        return f'the {self.type} "{self.value}"'


def is_address(path: str) -> bool:
    """Whether a source's `path` names something on YouTube, rather than a file of titles."""
    return bool(_URL.match(path)) or ("." not in path and _bare(path) is not None) or bool(re.match(r"@[^/\\]+$", path))


def listings_of(source: Source, framework: Framework) -> list[Listing]:
    """Empty for a source that is only a file of titles."""
    wanted: dict[ListingType, list[str]] = {
        "channel": source.channels,
        "playlist": source.playlists,
        "video": source.videos,
    }
    listings = [_listing(source, one.strip(), type_) for type_, several in wanted.items() for one in several]
    if source.path and is_address(source.path):
        listings.insert(0, _listing(source, source.path, None))
    listings += [Listing("search", words, source.search_results) for words in source.searches]
    codes = [code for written in source.search_standards for code in _codes(source, written, framework)]
    listings += [Listing("search", f"{code} common core math", source.search_results, code) for code in codes]
    return list(dict.fromkeys(listings))


def _listing(source: Source, written: str, wanted: ListingType | None) -> Listing:
    if (address := _URL.match(written)) and written[address.end() :].startswith("c/"):
        raise InputError(
            f'Source "{source.name}": YouTube\'s API cannot look up "{written}", and the handle of that name may be '
            f"someone else's.\nOpen the channel's page, and put the @handle that it shows in {FILE_NAME}."
        )
    if address:
        found = [listing for listing in _in_url(written) if wanted in (None, listing.type)]
    elif wanted == "channel" and re.fullmatch(r"[\w.-]+", written) and not _bare(written):
        found = [Listing("channel", f"@{written}")]
    elif wanted == "playlist":
        found = [Listing(wanted, written)] if re.fullmatch(r"[\w-]+", written) else []
    elif wanted:
        found = [Listing(wanted, written)] if _IDS[wanted].fullmatch(written) else []
    else:
        found = list(filter(None, [_bare(written)]))
    if not found:
        raise InputError(
            f'Source "{source.name}": "{written}" names no YouTube {wanted or "channel, playlist or video"}.\n'
            f"In {FILE_NAME}, give its URL{f', or its {_EXAMPLES[wanted]}' if wanted else ''}."
        )
    return found[0]


def _bare(written: str) -> Listing | None:
    """A video's id is left out, since a folder's name may look like one."""
    types: tuple[ListingType, ...] = ("channel", "playlist")
    return next((Listing(type_, written) for type_ in types if _IDS[type_].fullmatch(written)), None)


def _in_url(written: str) -> list[Listing]:
    """A URL may name both a playlist and a video in it."""
    url = urlsplit(written if "://" in written else f"https://{written}")
    query, (first, second, *_) = parse_qs(url.query), [*unquote(url.path).strip("/").split("/"), ""]
    found = [Listing("playlist", value) for value in query.get("list", [])]
    videos = [first] if url.netloc.lower().endswith("youtu.be") else query.get("v", [])
    if first in ("shorts", "embed", "live", "v"):
        videos = [second]
    found += [Listing("video", value) for value in videos if _IDS["video"].fullmatch(value)]
    channels = {"channel": second, "user": f"user/{second}"}
    if first.startswith("@") or (second and first in channels):
        found.append(Listing("channel", channels.get(first, first)))
    return found


def _codes(source: Source, written: str, framework: Framework) -> list[str]:
    """The standards of a grade, a domain or a cluster; one standard; or all."""
    start = re.sub(r"[-\s]", ".", written.strip().upper())
    if codes := [code for code in framework.codes if start in ("ALL", code[:2]) or code.startswith(f"{start}.")]:
        return codes
    try:
        return [framework.parse_code(written)]
    except NotAStandard as error:
        raise InputError(
            f'Source "{source.name}": "{written}" in search_standards is {error}.\n'
            'Use "all", a grade ("6", "HS"), a domain ("8.EE"), a cluster or a standard.'
        ) from None
