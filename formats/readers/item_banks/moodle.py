"""Moodle XML. A question's `answer`s are choices in some types, and its key in all others."""

import re
from collections.abc import Iterator
from functools import partial

from mathtag.formats.readers.item_banks import stack, wording
from mathtag.formats.readers.item_banks.documents import Document, Element, at, children, name_of, text_at
from mathtag.formats.readers.item_banks.questions import Question
from mathtag.formats.readers.item_banks.wording import BLANK, block

_ANSWERS_ARE_CHOICES = re.compile("multichoice|multiresponse|truefalse|calculatedmulti|ordering")
# Where other types keep their choices. Gaps are numbered by these, so their order is the key.
_DRAGGED = ("dragbox", "selectoption", "drag", "subquestion/answer")
_GAP = re.compile(r"\[\[\d+(?::[^\[\]]*+)?\]\]")
_IN_BRACES = re.compile(r"\{(?P<name>[^{}=][^{}]*+)\}|\{=(?:[^{}]|\{[^{}]*+\})*+\}")
_FORMULAS_BOX = re.compile(r"\{_(?:\d+|u)(?::[^{}]*+)?\}")
_TRANSLATION = re.compile(
    r"\{mlang +(?P<language>[\w, -]++)\}(?:(?!\{mlang).)*+\{mlang\}"
    r"""|<span(?=[^<>]*\bmultilang\b)[^<>]*?\blang=["'](?P<lang>[\w-]++)["'][^<>]*+>(?:(?!</?span).)*+</span>""",
    re.DOTALL,
)


def questions(document: Document) -> Iterator[Question]:
    category = ""
    for element in document.elements("question"):
        question_type = element.get("type", "")
        if name_of(element.getparent()) != "quiz" or question_type == "random":  # which only draws from a category
            continue
        if question_type == "category":
            category = _category(text_at(element, "category/text") or text_at(element, "category"))
            continue
        question = Question(
            element.sourceline,
            text_at(element, "idnumber") or _number(element),
            text_at(element, "name"),
            "",
            question_type,
            category,
            tags=";".join(text_at(tag, "text") for tag in at(element, "tags/tag")),
        )
        yield question.with_text(partial(_text, element, question_type))


def _number(question: Element) -> str:
    """Moodle writes a question's number in its database as a comment before it."""
    before = question.getprevious()
    match = (
        before is not None and not name_of(before) and re.fullmatch(r"\s*question: *([1-9]\d*)\s*", before.text or "")
    )
    return match[1] if match else ""


def _category(path: str) -> str:
    """A path starts with its context, as in `$course$/top/`, and doubles a slash in a name."""
    path = re.sub(r"\A(?:\$\w+\$(?:/|\Z))?(?:top(?:/|\Z))?", "", path)
    return "/".join(name.replace("//", "/") for name in re.findall(r"(?://|[^/])+", path))


def _texts(question: Element, path: str) -> list[str]:
    texts = []
    for element in at(question, path):
        parts = children(element, "text") or ([] if len(element) else [element])
        markup = " ".join(map(wording.embedded_html, parts))
        texts.append(_in_one_language(wording.escaped(markup) if element.get("format") == "plain_text" else markup))
    return texts


def _text(question: Element, question_type: str) -> str:
    stem = " ".join(_texts(question, "questiontext"))
    if question_type == "stack":
        stem = stack.shown(stem, text_at(question, "questionvariables"))
    elif question_type == "formulas":
        stem = _with_parts(stem, question)
    elif question_type == "gapfill":
        opener, closer = map(re.escape, (text_at(question, "delimitchars") + "[]")[:2])
        stem = re.sub(f"{opener}[^{opener}{closer}]*+{closer}", BLANK, stem)
    elif question_type in ("ddwtos", "gapselect", "combined"):
        stem = _GAP.sub(BLANK, stem)
    pieces = [block(stem), wording.choices(_texts(question, "subquestion") + _texts(question, "row/optiontext"))]
    if _ANSWERS_ARE_CHOICES.search(question_type):
        pieces.append(wording.choices(_texts(question, "answer"), question_type == "ordering"))
    if question_type in ("ddimageortext", "ddmarker"):
        pieces.append(wording.image())
    pieces.append(wording.choices([text for path in _DRAGGED for text in _texts(question, path)], order_is_key=True))
    text = "".join(pieces)
    if question_type.startswith("calculated"):
        wildcards = {text_at(one, "name") for one in at(question, "dataset_definitions/dataset_definition")}
        return _with_variables(text, wildcards)
    return text


def _with_parts(stem: str, question: Element) -> str:
    """A question of the type "formulas" has parts, each at its placeholder or else at the end."""
    code = [text_at(question, "varsrandom"), text_at(question, "varsglobal")]
    for part in children(question, "answers"):
        text = block(" ".join(_texts(part, "subqtext")))
        before, placeholder, after = stem.partition(f"{{{text_at(part, 'placeholder') or '#'}}}")
        stem = before + text + after if placeholder else stem + text
        code.append(text_at(part, "vars1"))
    return _with_variables(_FORMULAS_BOX.sub(BLANK, stem), set(re.findall(r"\b(\w++)\s*+=", " ".join(code))))


def _with_variables(text: str, names: set[str]) -> str:
    """Mark the values that Moodle fills in: `{a}`, `{a[0]}` and `{={a}*2}`. Other braces are LaTeX's."""

    def replace(match: re.Match[str]) -> str:
        is_value = not match["name"] or match["name"].partition("[")[0] in names
        return wording.variable(match) if is_value else match[0]

    return _IN_BRACES.sub(replace, text)


def _in_one_language(text: str) -> str:
    """Of a text in several languages, keep the English, or else the first."""
    languages = [match["language"] or match["lang"] for match in _TRANSLATION.finditer(text)] if "lang" in text else []
    if not languages:
        return text
    kept = next((language for language in languages if language.startswith("en")), languages[0])
    text = _TRANSLATION.sub(lambda match: match[0] if kept in (match["language"], match["lang"]) else " ", text)
    return re.sub(r"\{mlang[^{}]*+\}", " ", text)
