"""QTI 1.2, which Common Cartridge and Canvas also use. Only an item's presentation is read."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from mathtag.formats.readers.item_banks import wording
from mathtag.formats.readers.item_banks.documents import Document, Element, at, children, descendants, name_of, text_at
from mathtag.formats.readers.item_banks.questions import Question
from mathtag.formats.readers.item_banks.wording import BLANK, block

_TEXTS = ("mattext", "matemtext", "mat_formattedtext")
_RESPONSES = ("response_lid", "response_str", "response_num", "response_xy", "response_grp")
_NOT_SHOWN = ("qticomment", "altmaterial", "response_na")
_TYPE_FIELDS = ("question_type", "cc_profile", "qmd_questiontype", "qmd_itemtype", "bbmd_questiontype")
# Canvas lists the accepted answers of these as if they were choices.
_TYPED_IN = ("fill_in_multiple_blanks_question", "short_answer_question", "numerical_question")
_WITH_NAMED_BLANKS = ("fill_in_multiple_blanks_question", "multiple_dropdowns_question")
_BRACKETED = re.compile(r"\[([^\[\]]++)\]")


class Item(NamedTuple):
    question: Question
    is_in_bank: bool
    original: str
    """The identifier of the question in a Canvas bank that this one was made from."""


class _Group(NamedTuple):
    """What a test, a bank or a section hands down to its items."""

    unit: str = ""
    test_id: str = ""
    is_bank: bool = False
    passage: str = ""


def items(document: Document, on_bank: Callable[[str], None] | None = None) -> Iterator[Item]:
    """`on_bank` is called with the identifier of each bank that a test draws questions from."""
    groups: dict[Element, _Group] = {}
    stimuli: dict[str, str] = {}
    for element in document.elements("item", "sourcebank_ref", "bankentry_item"):
        if name_of(element) != "item":
            if on_bank:
                on_bank(element.get("sourcebank_ref") or (element.text or "").strip())
            continue
        group = _Group()
        for ancestor in reversed(list(element.iterancestors())):
            if ancestor not in groups:
                groups[ancestor] = _group(ancestor, group)
                document.budget.spend(len(groups[ancestor].passage))
            group = groups[ancestor]
        fields = _fields(element)
        identifier = element.get("ident") or fields.get("bbmd_asi_object_id", "")
        question_type = next(filter(None, map(fields.get, _TYPE_FIELDS)), "")
        passage = group.passage + stimuli.get(fields.get("parent_stimulus_item_ident", ""), "")
        document.budget.spend_on_passage(passage)
        question = Question(
            element.sourceline,
            identifier,
            element.get("title", ""),
            "",
            question_type,
            group.unit or group.test_id,
            group.test_id,
        ).with_text(partial(_text, element, question_type, passage))
        if question_type == "text_only_question" and identifier:
            stimuli[identifier] = question.text.removeprefix(group.passage)
        yield Item(question, group.is_bank, fields.get("assessment_question_identifierref", ""))


def _group(element: Element, outer: _Group) -> _Group:
    name = name_of(element)
    if name in ("assessment", "objectbank"):
        title = element.get("title") or _fields(element).get("bank_title", "")
        return _Group(title, element.get("ident", ""), name == "objectbank")
    if name == "section":
        return outer._replace(unit=outer.unit or element.get("title", ""), passage=outer.passage + _passage(element))
    return outer


def _heading(group: Element) -> list[Element]:
    """The children of a test, a section or an item that come before its parts."""
    return list(takewhile(lambda child: name_of(child) not in ("item", "section"), group))


def _fields(element: Element) -> dict[str, str]:
    fields: dict[str, str] = {}
    for metadata in children(_heading(element), "itemmetadata", "qtimetadata"):
        fields |= {name_of(child): (child.text or "").strip() for child in metadata}
        for field in descendants(metadata, "qtimetadatafield"):
            fields[text_at(field, "fieldlabel")] = text_at(field, "fieldentry")
    return fields


def _passage(element: Element) -> str:
    parts = children(_heading(element), "presentation_material", "rubric")
    return "".join(block(_material(one)) for one in parts if one.get("view", "All").lower() in ("all", "candidate"))


def _text(item: Element, question_type: str, passage: str) -> str:
    own = "".join(_Presentation(one, question_type).text() for one in children(item, "presentation"))
    variables = {one.get("name") for one in at(item, "itemproc_extension/calculated/vars/var")}
    own = _BRACKETED.sub(lambda match: wording.variable(match) if match[1] in variables else match[0], own)
    return passage + _passage(item) + own


def _material(element: Element) -> str:
    name = name_of(element)
    if name in _TEXTS:
        is_html = "html" in element.get("texttype", "").lower() or name == "mat_formattedtext" or len(element)
        return wording.embedded_html(element) if is_html else wording.escaped(element.text)
    if name == "matimage":
        return wording.image(element.get("label", ""), element.get("uri", ""))
    if name == "matbreak":
        return "<br>"
    if name == "math":
        return wording.as_html(element)
    return "" if name in _NOT_SHOWN else " ".join(filter(None, map(_material, element)))


class _Presentation:
    def __init__(self, element: Element, question_type: str) -> None:
        self.element = element
        self.question_type = question_type
        self.responses = _nearest(element, *_RESPONSES)
        shown = descendants(element, "material", "response_label", *_RESPONSES)
        # One box below a question is no gap in its sentence.
        self.has_gaps = len(self.responses) > 1 or (bool(shown) and name_of(shown[-1]) == "material")

    def text(self) -> str:
        if self.question_type in _WITH_NAMED_BLANKS:
            return self._with_named_blanks()
        options = [self._options(response) for response in self.responses]
        prompts = [" ".join(map(_material, children(one, "material", "flow_mat"))) for one in self.responses]
        is_matching = "match" in self.question_type.lower() or any(prompt.strip() for prompt in prompts)
        if is_matching and len(options) > 1 and options[0] and all(set(one) == set(options[0]) for one in options):
            return self._stem(self.element) + wording.choices(prompts) + wording.choices(options[0], order_is_key=True)
        return self._spell(self.element)

    def _with_named_blanks(self) -> str:
        """Canvas writes a blank as `[name]`, and the name is often its answer."""
        blanks = {}
        for response in self.responses:
            name = " ".join(map(_material, children(response, "material"))).strip()
            identifier = response.get("ident", "").removeprefix("response_")
            blank = BLANK + wording.choices(self._options(response))
            blanks[identifier] = blank
            blanks[name] = blank

        def fill(match: re.Match[str]) -> str:
            if match[1] not in blanks:
                return match[0]
            blank, blanks[match[1]] = blanks[match[1]], BLANK  # its choices are listed once
            return blank

        return _BRACKETED.sub(fill, self._stem(self.element))

    def _stem(self, element: Element) -> str:
        if name_of(element) == "material":
            return block(_material(element))
        return "" if name_of(element) in _RESPONSES else "".join(map(self._stem, element))

    def _options(self, response: Element) -> list[str]:
        if descendants(response, "render_fib"):
            return []
        return [
            wording.escaped((label.text or "").strip() if _has_own_text(label) else "") + _material(label)
            for label in _nearest(response, "response_label")
            if self.question_type not in _TYPED_IN or label.get("answer_type") in ("dropdown", "wordbank")
        ]

    def _spell(self, element: Element) -> str:
        name = name_of(element)
        if name == "material":
            return block(_material(element))
        if name == "render_fib":
            is_gap = self.has_gaps or len(descendants(element, "response_label")) > 1
            parts = _nearest(element, "material", "response_label")
            texts = [_material(part) if name_of(part) == "material" else BLANK * is_gap for part in parts]
            return block(" ".join(texts)) if parts else BLANK * is_gap
        if name in ("response_label", *_NOT_SHOWN):
            return ""
        inside = "".join(map(self._spell, element))
        if name in _RESPONSES:
            return inside + wording.choices(self._options(element), element.get("rcardinality") == "Ordered")
        return inside


def _nearest(element: Element, *names: str) -> list[Element]:
    """The elements of these names that lie in no other such one, and in no further response."""
    found = []
    for child in element:
        if name_of(child) in names:
            found.append(child)
        elif name_of(child) not in _RESPONSES:
            found += _nearest(child, *names)
    return found


def _has_own_text(label: Element) -> bool:
    """The text of a hotspot's label is its coordinates."""
    return not any(name_of(parent) == "render_hotspot" for parent in label.iterancestors()) and not label.get("rarea")
