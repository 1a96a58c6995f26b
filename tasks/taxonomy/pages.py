"""A page of the standards site, in its 2012 markup or the later one."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from bs4 import BeautifulSoup, Tag
from bs4.element import PageElement

from mathtag.formats.readers.stream import InputFile, ending_of
from mathtag.tasks.taxonomy.documents import content_of
from mathtag.tasks.taxonomy.wording import FOOTNOTE_MARK, Part

ORIGIN = "pages"

_CODE = re.compile(r"(?:CCSS\.Math\.Content\.)?(?:[K1-8]|HS[A-Z])[.-][A-Z]{1,3}\.[\w.]{1,9}", re.IGNORECASE)
_HOLDER_CLASSES = {"standard", "substandard"}


def read_folder(folder: Path) -> Iterator[Part]:
    for path in sorted(folder.rglob("*")):
        # A mirror names a standard's page as its URL does, with no ending.
        if path.is_file() and ending_of(path) in (".html", ".htm", ".xhtml", ""):
            yield from read_file(InputFile(path, str(path)))


def read_file(file: InputFile) -> Iterable[Part]:
    content = content_of(file)
    return read_parts(parse_page(content)) if b"<" in content else []


def parse_page(content: bytes, encoding: str | None = None) -> BeautifulSoup:
    try:
        return BeautifulSoup(content.decode(), "lxml")  # saved pages often declare what they no longer are
    except UnicodeDecodeError:
        return BeautifulSoup(content, "lxml", from_encoding=encoding if encoding != "utf-8" else None)


def read_parts(page: BeautifulSoup) -> Iterator[Part]:
    """Both markups have a link that spells the code, and then the text. The page's index has links without text."""
    footnotes = _footnotes(page)
    for link in page.find_all("a"):
        holder = link.parent
        if _is_code(link) and holder and (holder.name == "li" or _is_holder(holder)):
            html = "".join(map(_html, takewhile(lambda node: not _starts_a_part(node), link.next_siblings)))
            marks = (match["mark"] for match in FOOTNOTE_MARK.finditer(html))
            yield Part(link.get_text(strip=True), html, tuple(footnotes[mark] for mark in marks if mark in footnotes))


def _is_code(node: PageElement) -> bool:
    return isinstance(node, Tag) and node.name == "a" and bool(_CODE.fullmatch(node.get_text(strip=True)))


def _is_holder(tag: Tag) -> bool:
    return bool(_HOLDER_CLASSES.intersection(tag.get_attribute_list("class")))


def _starts_a_part(node: PageElement) -> bool:
    """A sub-standard may lie inside its parent's element."""
    if not isinstance(node, Tag):
        return False
    return _is_holder(node) or (node.name in ("ul", "ol", "li") and any(map(_is_code, node.find_all("a"))))


def _html(node: PageElement) -> str:
    return node.decode() if isinstance(node, Tag) else node.output_ready()  # type: ignore[attr-defined]


def _footnotes(page: BeautifulSoup) -> dict[str, str]:
    """The page's footnotes by their marks. A footnote is a line that starts with a raised digit."""
    footnotes = {}
    for mark in page.find_all("sup"):
        before = [node for node in mark.previous_siblings if isinstance(node, Tag) or node.text.strip()][:1]
        in_a_block = mark.parent is not None and mark.parent.name in ("p", "div", "li", "small")
        if in_a_block and all(getattr(node, "name", None) in ("br", "hr") for node in before):
            line = takewhile(lambda node: getattr(node, "name", None) != "br", mark.next_siblings)
            footnotes[mark.get_text(strip=True)] = "".join(map(_html, line))
    return footnotes
