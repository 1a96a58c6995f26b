"""A standard's wording, from the HTML of its parts, whichever source they came from."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from mathtag.core.codes import NotAStandard, parse_code
from mathtag.core.settings import CleaningSettings
from mathtag.tasks.cleaning.boilerplate import rules_for
from mathtag.tasks.cleaning.text import clean_text

# A footnote mark follows a sentence or a word. An exponent follows a symbol, a number or a function such as sin.
FOOTNOTE_MARK = re.compile(
    r"(?:(?<=[.”])|(?<=&rdquo;)|(?<=[a-z]{4}))(?P<italics></(?:i|em)>)?\s?<sup[^<>]*>(?:<a[^<>]*>)?(?P<mark>\d)(?:</a>)?</sup>"
)
_MODELING_STAR = re.compile(r"(?:<sup>)?★(?:</sup>)?|<sup>\*</sup>")
# Sources differ on whether an example is in italics. In all of them it runs to the end of its part.
_EXAMPLE = re.compile(r"(?<=[.?!)\"]) (?=For example\b|Examples?:)")
_AS_WRITTEN = rules_for(CleaningSettings(builtin_rules=False))


class Part(NamedTuple):
    """A standard or a sub-standard, as a source has it."""

    written_code: str
    html: str
    notes: tuple[str, ...] = ()


class Wording(NamedTuple):
    description: str
    """The statement with its examples in their places, and the same for each sub-standard."""
    statement: str
    examples: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def join_parts(parts: Iterable[Part]) -> dict[str, Wording]:
    """By code. What is no standard, such as a practice or a cluster, is left out; a part seen twice counts once."""
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    notes: dict[str, list[str]] = defaultdict(list)
    for part in parts:
        try:
            code = parse_code(part.written_code)
        except NotAStandard:
            continue
        if text := _plain(_MODELING_STAR.sub("", FOOTNOTE_MARK.sub(r"\g<italics>", part.html))):
            letter = re.search(r"\d\W?([a-f])\W*$", part.written_code.lower())
            texts[code].setdefault(letter[1] if letter else "", text)
            notes[code] += filter(None, map(_plain, part.notes))
    return {code: _wording([text for _, text in sorted(found.items())], notes[code]) for code, found in texts.items()}


def _plain(html: str) -> str:
    return clean_text(html, _AS_WRITTEN)


def _wording(texts: list[str], notes: list[str]) -> Wording:
    divided = [_EXAMPLE.split(text, maxsplit=1) for text in texts]
    examples = tuple(example for _, *rest in divided for example in rest)
    return Wording(" ".join(texts), " ".join(part[0] for part in divided), examples, tuple(dict.fromkeys(notes)))
