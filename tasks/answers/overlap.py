"""Exact match and token F1. Unlike in their usual form, signs, decimal points and operators count."""

import re
from collections import Counter

_TOKEN = re.compile(
    r"\d+(?:\.\d+)?|(?<![\w.])\.\d+|[^\W\d_]+(?:'[^\W\d_]+)*"
    r"|[+×÷*/^=<>≤≥≠%√]|(?<=\d):(?=\d)"
    r"|(?<![^\W\d_]{2})-|-(?![^\W\d_]{2})"  # a minus, but not the hyphen between two words
)
# "a" may be a variable, or a choice.
_ARTICLE = re.compile(r"\b(?:the|an)\s+(?=\w)|(?<![\w+×÷*/^=<>-])a\s+(?=[^\W\d_]{2})(?!(?:and|or|is)\b)")
_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!,?\d)")
# With these, (1, 2) is not [1, 2], nor 2(x + 1) the same as 2x + 1.
_BRACKET = re.compile(r"[()\[\]|]")
_IS_MATH = re.compile(r"[+×÷*/^=<>≤≥≠√|-]|\d\s*,")


def without_commas(text: str) -> str:
    """1,000 becomes 1000."""
    return _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(_ARTICLE.sub("", without_commas(text.casefold())))


def exact_match(answer: str, reference: str) -> bool:
    def spelled(text: str) -> list[list[str] | str]:
        if not _IS_MATH.search(text):
            return [tokens(text)]
        return [*map(tokens, _BRACKET.split(text)), *_BRACKET.findall(text)]

    return spelled(answer) == spelled(reference) if tokens(reference) else answer == reference


def shares(answer: list[str], reference: list[str]) -> tuple[float, float, float]:
    """Precision, recall and F1."""
    if not (common := (Counter(answer) & Counter(reference)).total()):
        return 0, 0, 0
    return common / len(answer), common / len(reference), 2 * common / (len(answer) + len(reference))
