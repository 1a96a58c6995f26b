"""Crawling the standards site: its own math pages, as far as its robots.txt allows."""

import heapq
import re
from collections.abc import Iterator
from urllib.parse import urljoin, urlsplit, urlunsplit

from bs4 import BeautifulSoup
from protego import Protego

from mathtag.core import progress
from mathtag.core.errors import MathtagError
from mathtag.core.urls import public_name
from mathtag.tasks.taxonomy import pages
from mathtag.tasks.taxonomy.web import USER_AGENT, OutOfBounds, Reply, Unreachable, Web
from mathtag.tasks.taxonomy.wording import Part, join_parts

MOST_PAGES = 1000
MOST_FAILED_PAGES = 3

_MATH = re.compile(r"/math(?:/|$)", re.IGNORECASE)
_NO_STANDARDS = re.compile(
    r"/(?:introduction|practice|mathematics-glossary)(?:/|$)|\.(?:pdf|docx?|xlsx?|pptx?|zip|png|jpe?g|gif|svg|css|js|mp4)$",
    re.IGNORECASE,
)


def _site(url: str) -> str:
    """With or without https and www, it is one site."""
    return urlsplit(public_name(url)).netloc.lower().removeprefix("www.")


class Crawler:
    def __init__(self, web: Web, start: str) -> None:
        self.web, self.start = web, start
        self._robots: dict[str, Protego] = {}
        self._queue: list[tuple[int, str]] = []
        self._seen, self._covered, self._found = set[str](), set[str](), list[Part]()

    def first_page(self) -> Reply:
        """What the user's URL leads to, which need not be a page."""
        reply = self.web.get(self.start, self._check_allowed)
        if reply.status != 200:
            raise MathtagError(f"{public_name(self.start)} could not be fetched: HTTP {reply.status}.")
        return reply

    def parts(self, first: Reply) -> list[Part]:
        """Short paths go first. A domain's page has its standards, whose own pages then need no request."""
        self._seen = {_key(self.start), _key(first.url)}
        self._read(first)
        asked, failures = 1, list[str]()
        with progress.bar("Crawling the standards site", None) as advance:
            while self._queue and asked < MOST_PAGES:
                _, url = heapq.heappop(self._queue)
                if _subject(url) in self._covered:
                    continue
                asked += 1
                try:
                    reply = self.web.get(url, self._check_allowed)
                    if reply.status == 200 and is_page(reply):
                        self._read(reply)
                except OutOfBounds:
                    pass
                except Unreachable as error:
                    failures.append(f"{error} The next run tries it again.")
                    if len(failures) > MOST_FAILED_PAGES and not self.web.outage:
                        raise
                advance(1)
        for message in failures + ([f"The crawl stopped after {MOST_PAGES:,} pages."] if self._queue else []):
            progress.note(message)
        return self._found

    def _read(self, reply: Reply) -> None:
        """Keep a page's standards, and queue its links."""
        charset = re.search(r"charset=([\w-]+)", reply.headers.get("content-type", "").lower())
        page = pages.parse_page(reply.content, charset[1] if charset else None)
        parts = list(pages.read_parts(page))
        self._found += parts
        self._covered.update(join_parts(parts))
        for link in self._links(page, reply.url):
            if _key(link) not in self._seen:
                self._seen.add(_key(link))
                heapq.heappush(self._queue, (_key(link).count("/"), link))

    def _check_on_site(self, url: str) -> None:
        if _site(url) != _site(self.start):
            raise OutOfBounds(f"{self.start} leads to another site, {url}, which is not crawled unless you name it.")

    def _check_allowed(self, url: str) -> None:
        self._check_on_site(url)
        if not self._rules(url).can_fetch(url, USER_AGENT):
            raise OutOfBounds(
                f"{url} is closed to crawlers by the site's robots.txt; save its pages in a folder instead."
            )

    def _rules(self, url: str) -> Protego:
        """A site without a robots.txt is open. One that fails to give it is not crawled."""
        address = urljoin(public_name(url), "/robots.txt")
        if address not in self._robots:
            try:
                content = self.web.get(address, self._check_on_site).content
            except OutOfBounds:
                content = b""
            rules = self._robots[address] = Protego.parse(content.decode("utf-8-sig", "replace"))
            self.web.pause_seconds = max(self.web.pause_seconds, rules.crawl_delay(USER_AGENT) or 0)
        return self._robots[address]

    def _links(self, page: BeautifulSoup, url: str) -> list[str]:
        """The site's math pages. In a copy of it that has no /Math/, the pages under the first one's folder."""
        own = [link for link in _addresses(page, url) if _site(link) == _site(self.start)]
        own = [link for link in own if not _NO_STANDARDS.search(urlsplit(link).path)]
        math = [link for link in own if _MATH.search(urlsplit(link).path)]
        if math or _MATH.search(urlsplit(url).path):
            return math
        folder = urlsplit(urljoin(self.start, ".")).path
        return [link for link in own if urlsplit(link).path.startswith(folder)]


def is_page(reply: Reply) -> bool:
    return "html" in reply.headers.get("content-type", "html")


def _addresses(page: BeautifulSoup, url: str) -> Iterator[str]:
    """Links without their fragments. Those with a query, such as searches and print views, can be endless."""
    for link in page.find_all("a", href=True):
        try:
            address = urlsplit(urljoin(url, str(link["href"]).strip()))
        except ValueError:
            continue
        if address.scheme in ("http", "https") and not address.query:
            yield urlunsplit(address._replace(fragment=""))


def _key(url: str) -> str:
    return urlsplit(url).path.rstrip("/")


def _subject(url: str) -> str:
    """`5.NF.B.4` for the page of that standard, or of one of its sub-standards."""
    return ".".join(_key(url).upper().partition("/CONTENT/")[2].split("/")[:4])
