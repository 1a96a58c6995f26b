"""Exact match and token F1. Unlike the usual versions, they keep every symbol that matters in math."""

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
    """The text in lower case, with one kind of minus sign, and without commas between thousands."""
    return _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text.casefold().translate(_DASHES))


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(_ARTICLE.sub("", folded(text)))


def exact_match(answer: str, reference: str) -> bool:
    def with_brackets(text: str) -> list[list[str] | str]:
        return [*map(tokens, _BRACKET.split(text)), *_BRACKET.findall(text)]

    if not tokens(reference):
        return answer == reference
    if tokens(answer) != tokens(reference):
        return False
    return not _IS_FORMULA.search(folded(reference)) or with_brackets(answer) == with_brackets(reference)


def precision_recall_f1(answer: list[str], reference: list[str]) -> tuple[float, float, float]:
    common = (Counter(answer) & Counter(reference)).total()
    if not common:
        return 0, 0, 0
    return common / len(answer), common / len(reference), 2 * common / (len(answer) + len(reference))
