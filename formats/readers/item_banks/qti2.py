"""QTI 2 and 3, which differ only in how they spell names. An item is a document, and a test refers to its items."""

from functools import partial
from typing import NamedTuple

from mathtag.formats.markup.boilerplate import VARIABLE
from mathtag.formats.readers.item_banks import wording
from mathtag.formats.readers.item_banks.documents import (
    SECTION,
    STIMULUS,
    TEST,
    Document,
    Element,
    children,
    name_of,
)
from mathtag.formats.readers.item_banks.packages import Package
from mathtag.formats.readers.item_banks.questions import Question
from mathtag.formats.readers.item_banks.wording import BLANK, block
from mathtag.formats.readers.table import note_once

_NOT_SHOWN = {
    *("feedbackinline", "modalfeedback", "infocontrol", "endattemptinteraction", "stylesheet", "cataloginfo", "param"),
    *("properties", "resources", "modules", "interactionmodules", "responseschema", "apipaccessibility"),
}
_CHOICES = ("simplechoice", "simpleassociablechoice", "inlinechoice", "gaptext", "gapimg")
_ORDER_IS_KEY = ("orderinteraction", "associateinteraction", "gapmatchinteraction", "simplematchset")
_SPEECH = "{http://www.w3.org/2001/10/synthesis}"


class Place(NamedTuple):
    """Where a test has an item."""

    unit: str = ""
    test_id: str = ""
    passage: str = ""


class Items:
    def __init__(self, package: Package) -> None:
        self.package = package
        self.places: dict[str, Place] = {}
        """By an item's document, in the order of the tests. An item of several tests is in the first."""
        self._passages: dict[str, str] = {}
        self._visited: set[str] = set()
        for document in [*package.with_root(TEST), *package.with_root(SECTION)]:
            self._visit(document, None)

    def question(self, document: Document) -> Question:
        item = document.tree()
        place = self.places.get(document.name, Place())
        document.budget.spend_on_passage(place.passage)
        names = [name_of(one) for body in children(item, "itembody") for one in body.iter()]
        types = dict.fromkeys(name for name in names if name.endswith("interaction") and name not in _NOT_SHOWN)
        question = Question(
            item.sourceline,
            item.get("identifier", ""),
            item.get("title") or item.get("label", ""),
            "",
            " ".join(name.removesuffix("interaction") for name in types),
            place.unit,
            place.test_id,
        )
        return question.with_text(partial(self._text, item, document, place.passage))

    def _visit(self, document: Document, place: Place | None) -> None:
        if document.name in self._visited:
            return
        self._visited.add(document.name)
        root = document.tree()
        identifier = root.get("identifier", "")
        pending = [(root, place or Place(root.get("title") or identifier, identifier))]
        while pending:
            element, place = pending.pop()
            if name_of(element) == "assessmentitemref":
                self.places.setdefault(self.package.require(element.get("href", ""), document).name, place)
            elif name_of(element) == "assessmentsectionref":
                self._visit(self.package.require(element.get("href", ""), document), place)
            else:
                # What a whole test says is directions, and what a section says may be its questions' passage.
                rubrics = children(element, "rubricblock") if name_of(element) == SECTION else []
                passage = "".join(self._spell(one, document) for one in rubrics if one.get("use") != "instructions")
                document.budget.spend(len(place.passage) if passage else 0)
                inner = place._replace(passage=place.passage + passage)
                parts = children(element, "testpart", SECTION, "assessmentsectionref", "assessmentitemref")
                pending += [(part, inner) for part in reversed(parts)]

    def _text(self, item: Element, document: Document, passage: str) -> str:
        stimuli = [self._passage(one.get("href", ""), document) for one in children(item, "assessmentstimulusref")]
        return "".join([passage, *stimuli, *(self._inside(body, document) for body in children(item, "itembody"))])

    def _passage(self, address: str, source: Document) -> str:
        document = self.package.find(address, source)
        if not document:
            note_once(f'{source.place}: its passage "{address[:200]}" is not among the files, and is left out.')
            return " "
        if document.name not in self._passages:
            self._passages[document.name] = " "  # so that a passage which includes itself comes to an end
            if document.name.lower().endswith((".html", ".htm", ".txt")):
                markup = document.text()
            else:
                root = document.tree()
                bodies = children(root, "stimulusbody") if document.root == STIMULUS else [root]
                markup = "".join(self._spell(body, document) for body in bodies)
            self._passages[document.name] = block(markup)
        source.budget.spend_on_passage(self._passages[document.name])
        return self._passages[document.name]

    def _inside(self, element: Element, document: Document) -> str:
        return wording.contents(element, partial(self._spell, document=document))

    def _spell(self, element: Element, document: Document) -> str:
        name = name_of(element)
        if not _is_shown(element):
            return " "
        if name in _CHOICES:
            is_listed = _lists_choices(element.getparent())
            return " " if is_listed else wording.choices([self._inside(element, document)])
        if name in ("textentryinteraction", "gap"):
            return BLANK
        if name == "printedvariable":
            return VARIABLE
        if name == "include":
            return self._passage(element.get("href", ""), document)
        if name == "object":
            return self._object(element, document)
        if element.tag.startswith(_SPEECH):  # its `sub` is a spoken substitute, and no subscript
            return self._inside(element, document)
        if name in ("hottext", "templateinline"):
            return f" {self._inside(element, document)} "
        if _lists_choices(element):
            options = [self._inside(choice, document) for choice in children(element, *_CHOICES)]
            shown = wording.choices(options, name in _ORDER_IS_KEY)
            return (
                BLANK + shown if name == "inlinechoiceinteraction" else block(self._inside(element, document)) + shown
            )
        if name in ("prompt", "rubricblock", "feedbackblock", "templateblock", "contentbody", "stimulusbody"):
            return block(self._inside(element, document))
        return wording.as_html(element, partial(self._spell, document=document))

    def _object(self, element: Element, document: Document) -> str:
        media_type, address = element.get("type", ""), element.get("data", "")
        if media_type.startswith("text/") or media_type.endswith(("xhtml+xml", "mathml+xml")):
            return self._passage(address, document)
        if media_type.startswith(("audio/", "video/")):
            return block(self._inside(element, document))
        return wording.image(" ".join(element.itertext()) or element.get("label", ""), address)


def _lists_choices(element: Element | None) -> bool:
    return element is not None and name_of(element).endswith(("interaction", "simplematchset"))


def _is_shown(element: Element) -> bool:
    """Whether a student sees it before answering."""
    name = name_of(element)
    if name == "rubricblock":
        return "candidate" in element.get("view", "candidate").split() and element.get("use") != "scoring"
    if name == "feedbackblock":  # an adaptive item keeps its later steps in these
        inner = map(name_of, element.iterdescendants())
        return any(one.endswith("interaction") and one not in _NOT_SHOWN for one in inner)
    return name not in _NOT_SHOWN
