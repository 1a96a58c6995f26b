"""One XML document of an item bank, parsed without expanding an entity or fetching anything."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import IO, Any

from lxml import etree  # type: ignore[import-untyped]

from mathtag.core import limits
from mathtag.core.errors import InputError, first_line
from mathtag.formats.readers.item_banks.mending import is_whole_item, mended
from mathtag.formats.readers.stream import InputFile

Element = Any

QTI_1, QTI_ITEM, MOODLE = "questestinterop", "assessmentitem", "quiz"
TEST, SECTION, STIMULUS, MANIFEST = "assessmenttest", "assessmentsection", "assessmentstimulus", "manifest"
WITH_QUESTIONS = (QTI_1, QTI_ITEM, MOODLE)

_CHUNK_BYTES = 2**16
# What a tag counts as when it is mended, which is far slower than parsing it.
_MENDING_BYTES = 1000
# A passage is stored once, and rendered again for each of its questions.
_PASSAGE_WEIGHT = 5
# The root is found without a parser, so that a broken bank is still known as one, and its error is reported.
_ROOT = re.compile(rb"(?:[\s\xef\xbb\xbf\xfe\xff]|<\?.*?\?>|<!--.*?-->)*+<(?:!DOCTYPE\s++)?([\w.:-]+)", re.DOTALL)
# Canvas's settings of a quiz, and every manifest of a web course, have the same roots as a bank's documents.
_ALSO_NEEDED = {MOODLE: rb"<(?:\w+:)?question\s[^<>]*type\s*=|<quiz>\s*</quiz>|<quiz/>", MANIFEST: rb"(?i)imsqti|imscc"}


class MalformedError(InputError):
    """A document is not XML."""


class Budget:
    """Counts what a file comes to once it is parsed, since a small file may stand for any amount of work."""

    def __init__(self, file: InputFile) -> None:
        self.file = file
        self.spent = 0

    def spend(self, size: int) -> None:
        self.spent += size
        self.file.check_unpacked(self.spent)

    def spend_on_passage(self, passage: str) -> None:
        self.spend(len(passage) * _PASSAGE_WEIGHT)


@dataclass(frozen=True)
class Document:
    name: str
    """Its path among the documents that it may refer to."""
    place: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    budget: Budget

    @cached_property
    def root(self) -> str:
        """The plain name of its root element. It is empty if it is no XML, and "other" if only the name is a bank's."""
        with self._bytes() as stream:
            start = stream.read(_CHUNK_BYTES).replace(b"\0", b"")  # UTF-16 pads with zeros
        match = _ROOT.match(start)
        name = _plain_name(match[1].decode()) if match else ""
        return name if re.search(_ALSO_NEEDED.get(name, b""), start) else "other"

    def tag_counts(self) -> Iterator[int]:
        """Count its tags a stretch at a time, which is far faster than parsing them."""
        with self._bytes() as stream:
            for chunk in iter(partial(stream.read, _CHUNK_BYTES), b""):
                yield chunk.count(b"<") - chunk.count(b"</")

    def text(self) -> str:
        with self._bytes() as stream:
            return stream.read(limits.CELL_CHARACTERS + 1).decode("utf-8-sig", "replace")

    def tree(self) -> Element:
        """The whole document's root. An item that is not cut short may have sloppy HTML in it."""
        try:
            return self._root_element()
        except MalformedError:
            with self._bytes() as stream:
                content = stream.read(limits.CELL_CHARACTERS)
            signs = content.count(b"<") + content.count(b"&")
            if not is_whole_item(content) or signs > limits.TAGS:
                raise
        self.budget.spend(signs * _MENDING_BYTES)
        return replace(self, open=partial(io.BytesIO, mended(content)))._root_element()

    def _root_element(self) -> Element:
        is_list = self.root in (MANIFEST, TEST, SECTION)
        for count, element in enumerate(self._parsed(), 1):
            if not is_list:
                self._check_tags(count, element)
        return element  # the root ends last

    def _check_tags(self, count: int, element: Element) -> None:
        if count > limits.TAGS:
            raise InputError(
                f"{self.place}:{element.sourceline}: more than {limits.TAGS:,} tags in or before one question.\n"
                "Remove that question, and export the bank again."
            )

    def elements(self, *names: str) -> Iterator[Element]:
        """Stream the elements of these names, in place among their ancestors. Each is dropped after it is used."""
        last = None
        count = 0
        for element in self._parsed():
            count += 1
            self._check_tags(count, element)
            if name_of(element) in names and element.getparent() is not None:
                yield element
                element.clear(keep_tail=True)
                if last is not None and last.getparent() is not None:  # the parser may still add to the newest
                    last.getparent().remove(last)
                last = element
                count = 0

    def _parsed(self) -> Iterator[Element]:
        """Yield each element as it ends."""
        parser = etree.XMLPullParser(
            ("end", "comment"), resolve_entities=False, load_dtd=False, no_network=True, huge_tree=True, remove_pis=True
        )
        is_checked = False
        with self._bytes() as stream:
            chunk = stream.read(_CHUNK_BYTES).lstrip()
            while chunk:
                parser.feed(chunk)
                chunk = stream.read(_CHUNK_BYTES)
                if not chunk:
                    parser.close()
                events = list(parser.read_events())
                self.budget.spend(len(events) * limits.VALUE_BYTES)
                for element in (element for event, element in events if event == "end"):
                    if not is_checked:
                        self._check_no_entities(element)
                        is_checked = True
                    yield element
        if not is_checked:
            raise InputError(f"{self.place} is empty.\nExport the bank again.")

    def _check_no_entities(self, element: Element) -> None:
        """The parser would expand an entity that stands in an attribute, whatever it is told."""
        definitions = element.getroottree().docinfo.internalDTD
        if definitions is not None and definitions.entities():
            raise InputError(
                f'{self.place} declares the XML entity "{definitions.entities()[0].name}", and mathtag expands none.\n'
                "Write its text in its place and remove the DOCTYPE, or export the bank again."
            )

    @contextmanager
    def _bytes(self) -> Iterator[IO[bytes]]:
        try:
            with self.open() as stream:
                yield stream
        except etree.XMLSyntaxError as error:
            raise MalformedError(
                f"{self.place}:{error.lineno}: not valid XML: {error.msg.splitlines()[0]}.\n"
                "Mend it there, or export the bank again. A file must be UTF-8 unless its first line names an encoding."
            ) from None
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
            raise InputError(f"{self.place} is damaged: {first_line(error)}.\nCopy or export it again.") from error


def name_of(element: Element) -> str:
    """An element's name, the same in every version and namespace. A comment has none."""
    return _plain_name(element.tag) if isinstance(element.tag, str) else ""


@lru_cache(maxsize=1024)
def _plain_name(tag: str) -> str:
    """QTI 3 writes `qti-item-body` for what QTI 2 calls `itemBody`."""
    return re.split("[}:]", tag)[-1].lower().removeprefix("qti-").replace("-", "")


def children(element: Element, *names: str) -> list[Element]:
    return [child for child in element if name_of(child) in names]


def descendants(element: Element, *names: str) -> list[Element]:
    return [child for child in element.iterdescendants() if name_of(child) in names]


def at(element: Element, path: str) -> list[Element]:
    """The elements at a path of names, such as `answer/text`."""
    found = [element]
    for name in path.split("/"):
        found = [child for parent in found for child in children(parent, name)]
    return found


def text_at(element: Element, path: str) -> str:
    return " ".join("".join(found.itertext()).strip() for found in at(element, path))
