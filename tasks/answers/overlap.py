"""Exact match and token F1. Unlike in their usual form, they drop no sign of math."""

import re
from collections import Counter

_TOKEN = re.compile(
    r"""\d+(?:\.\d+)? | (?<![\w.])\.\d+ | [^\W\d_]+(?:'[^\W\d_]+)*
    | [^\w\s.,;:!?'"()\[\]{}|-]
    | (?<=\d)(?::(?=\d)|\.\.\.|['"]) | (?<=[\d)])! | (?<=\b[a-z])'
    | (?<![^\W\d_]{2})- | -(?![^\W\d_]{2})  # a minus, but not the hyphen between two words
    """,
    re.VERBOSE,
)
# "a" may be a variable, or a choice.
_ARTICLE = re.compile(r"\b(?:the|an)\s+(?=\w)|(?<![\w+×÷*/^=<>-])a\s+(?=[^\W\d_]{2})(?!(?:and|or|is)\b)")
_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!,?\d)")
_DASHES = str.maketrans(dict.fromkeys("−‐‑‒–—", "-"))
# In a formula, (1, 2) is not [1, 2], nor 2(x + 1) the same as 2x + 1.
_BRACKET = re.compile(r"[()\[\]{}|]")
_IS_FORMULA = re.compile(r"[+×÷*/^=<>≤≥≠√|-]|\b(?:\d+|\w)\s?,")


def folded(text: str) -> str:
    """In lower case, with one kind of minus, and 1000 for 1,000."""
    return _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text.casefold().translate(_DASHES))


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(_ARTICLE.sub("", folded(text)))


def exact_match(answer: str, reference: str) -> bool:
    def brackets(text: str) -> list[list[str] | str]:
        return [*map(tokens, _BRACKET.split(text)), *_BRACKET.findall(text)]

    if not (wanted := tokens(reference)):
        return answer == reference
    return tokens(answer) == wanted and (
        not _IS_FORMULA.search(folded(reference)) or brackets(answer) == brackets(reference)
    )


def shares(answer: list[str], reference: list[str]) -> tuple[float, float, float]:
    """Precision, recall and F1."""
    if not (common := (Counter(answer) & Counter(reference)).total()):
        return 0, 0, 0
    return common / len(answer), common / len(reference), 2 * common / (len(answer) + len(reference))
