"""A standard's wording, from the HTML of its parts, whichever source they came from."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from mathtag.core.codes import NotAStandard
from mathtag.core.framework import Framework
from mathtag.core.settings import CleaningSettings
from mathtag.formats.markup.boilerplate import rules_for
from mathtag.formats.markup.text import clean_text

# A footnote mark follows a sentence or a word. An exponent follows a symbol, a number or a function such as sin.
FOOTNOTE_MARK = re.compile(
    r"(?:(?<=[.”])|(?<=&rdquo;)|(?<=[a-z]{4}))(?P<italics></(?:i|em)>)?\s?<sup[^<>]*>(?:<a[^<>]*>)?(?P<mark>\d)(?:</a>)?</sup>"
)
_MODELING_STAR = re.compile(r"(?:<sup>)?★(?:</sup>)?|<sup>\*</sup>")
# Sources differ on whether an example is in italics. In all of them it runs to the end of its part.
_EXAMPLE = re.compile(r"(?<=[.?!)\"]) (?=For example\b|Examples?:)")
# Other italic sentences at a part's end narrow its scope. A CASE package has them as notes.
_ITALIC_NOTE = re.compile(r"(?<=[.)])\s+<(?:i|em)>(?!For example|Example)(?=[A-Z][a-z]+ )")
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


def join_parts(parts: Iterable[Part], framework: Framework) -> dict[str, Wording]:
    """Each standard's wording, by code. Practices and clusters are left out, and a part seen twice counts once."""
    by_code: dict[str, dict[str, Wording]] = defaultdict(dict)
    for part in parts:
        try:
            code = framework.parse_code(part.written_code)
        except NotAStandard:
            continue
        wording = _wording(part)
        if wording.statement:
            match = re.search(r"\d\W?([a-f])\W*$", part.written_code.lower())
            letter = match[1] if match else ""
            earlier = by_code[code].get(letter)
            if not earlier or (wording.notes and not earlier.notes):
                by_code[code][letter] = wording
    return {code: _joined([letters[letter] for letter in sorted(letters)]) for code, letters in by_code.items()}


def _plain(html: str) -> str:
    return clean_text(html, _AS_WRITTEN)


def _wording(part: Part) -> Wording:
    html = _MODELING_STAR.sub("", FOOTNOTE_MARK.sub(r"\g<italics>", part.html))
    before, *italic_note = _ITALIC_NOTE.split(html, maxsplit=1)
    statement, *example = _EXAMPLE.split(_plain(before), maxsplit=1)
    return Wording(
        _plain(html), statement, tuple(example), tuple(filter(None, map(_plain, [*italic_note, *part.notes])))
    )


def _joined(parts: list[Wording]) -> Wording:
    descriptions, statements, examples, notes = zip(*parts, strict=True)
    return Wording(
        " ".join(descriptions), " ".join(statements), sum(examples, ()), tuple(dict.fromkeys(sum(notes, ())))
    )
