"""Crawling the standards site: its own math pages, as far as its robots.txt allows."""

import heapq
import re
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from bs4 import BeautifulSoup
from protego import Protego

from mathtag.core import progress
from mathtag.core.errors import Transient
from mathtag.core.framework import Framework
from mathtag.core.urls import public_name
from mathtag.tasks.taxonomy import pages
from mathtag.tasks.taxonomy.web import USER_AGENT, OutOfBounds, Reply, Web
from mathtag.tasks.taxonomy.wording import Part, join_parts

MAX_PAGES = 1000
MAX_FAILED_PAGES = 3

_MATH = re.compile(r"/math(?:/|$)", re.IGNORECASE)
_NO_STANDARDS = re.compile(
    r"/(?:introduction|practice|mathematics-glossary)(?:/|$)|\.(?:pdf|docx?|xlsx?|pptx?|zip|png|jpe?g|gif|svg|css|js|mp4)$",
    re.IGNORECASE,
)


class Crawler:
    def __init__(self, web: Web) -> None:
        self.web = web
        self.start = public_name(web.address)
        self._robots: dict[str, Protego] = {}

    def get(self, url: str) -> Reply:
        """Request an address, unless it leads off the site or is closed to crawlers."""
        return self.web.get(url, self._check_allowed)

    def crawl(self, first: Reply, framework: Framework) -> tuple[list[Part], bool]:
        """The standards on a page and on those that it leads to, and whether all of them could be fetched."""
        parts: list[Part] = []
        seen = {_path(self.start), _path(first.url)}
        covered = set[str]()
        # Short paths go first: a domain's page has its standards, whose own pages then need no request.
        queue: list[tuple[int, str]] = []

        def read(reply: Reply) -> None:
            charset = re.search(r"charset=([\w-]+)", reply.content_type.lower())
            page = pages.parse_page(reply.content, charset[1] if charset else None)
            on_page = list(pages.read_parts(page))
            parts.extend(on_page)
            covered.update(join_parts(on_page, framework))
            for link in self._links(page, reply.url):
                if _path(link) not in seen:
                    seen.add(_path(link))
                    heapq.heappush(queue, (_path(link).count("/"), link))

        read(first)
        requests = 1
        failures = 0
        with progress.bar("Crawling the standards site", None) as advance:
            while queue and requests < MAX_PAGES:
                _, url = heapq.heappop(queue)
                if _code_in(url) in covered:
                    continue
                requests += 1
                try:
                    with suppress(OutOfBounds):
                        reply = self.get(url)
                        if reply.status == 200 and "html" in reply.content_type:
                            read(reply)
                except Transient as error:
                    failures += 1
                    if failures > MAX_FAILED_PAGES:
                        raise
                    progress.note(f"{error} The next run tries it again.")
                advance(1)
        if queue:
            progress.note(f"The crawl stopped after {MAX_PAGES:,} pages.")
        return parts, not failures

    def _check_on_site(self, url: str) -> None:
        if _site(url) != _site(self.start):
            raise OutOfBounds(f"{self.start} leads to another site, {url}, which is not crawled unless you name it.")

    def _check_allowed(self, url: str) -> None:
        """A site without a robots.txt is open. One that fails to give it is not crawled."""
        self._check_on_site(url)
        address = urljoin(public_name(url), "/robots.txt")
        if address not in self._robots:
            content = b""
            with suppress(OutOfBounds):
                content = self.web.get(address, self._check_on_site).content
            self._robots[address] = Protego.parse(content.decode("utf-8-sig", "replace"))
        self.web.pause_seconds = max(self.web.pause_seconds, self._robots[address].crawl_delay(USER_AGENT) or 0)
        if not self._robots[address].can_fetch(url, USER_AGENT):
            raise OutOfBounds(
                f"{url} is closed to crawlers by the site's robots.txt; save its pages in a folder instead."
            )

    def _links(self, page: BeautifulSoup, url: str) -> list[str]:
        """Links to the site's math pages. In a copy of it that has no /Math/, to those under the start's folder."""
        paths = {}
        for anchor in page.find_all("a", href=True):
            with suppress(ValueError):
                link = urlsplit(urljoin(url, str(anchor["href"]).strip()))._replace(fragment="")
                is_on_site = link.scheme in ("http", "https") and _site(link.geturl()) == _site(self.start)
                # Links with a query, such as searches and print views, can be endless.
                if is_on_site and not link.query and not _NO_STANDARDS.search(link.path):
                    paths[link.geturl()] = link.path
        math = [link for link, path in paths.items() if _MATH.search(path)]
        if math or _MATH.search(_path(url)):
            return math
        folder = urlsplit(urljoin(self.start, ".")).path
        return [link for link, path in paths.items() if path.startswith(folder)]


def _site(url: str) -> str:
    """With or without https and www, it is one site."""
    return urlsplit(public_name(url)).netloc.lower().removeprefix("www.")


def _path(url: str) -> str:
    return urlsplit(url).path.rstrip("/")


def _code_in(url: str) -> str:
    """`5.NF.B.4` for the page of that standard, or of one of its sub-standards."""
    return ".".join(_path(url).upper().partition("/CONTENT/")[2].split("/")[:4])
