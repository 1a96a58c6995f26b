"""Families: the texts that are variants of one template. A text's family depends on that text alone."""

import re
from functools import cache

from mathtag.core import starter
from mathtag.core.files import digest

# Frame words are those of math and of grammar. A text with this many of them, and this share, is keyed by them alone.
FEWEST_FRAME_WORDS, LEAST_FRAME_SHARE = 5, 0.4

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
# Without the minus sign, which is also a hyphen and part of a number.
_TOKEN = re.compile(r"[^\W\d_]+|[#+*/×÷·^=<>≤≥%]")
_PRONOUNS = frozenset(["he", "she", "him", "his", "her", "hers"])


def _singular(word: str) -> str:
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] != "s" else word


@cache
def _frame_words() -> frozenset[str]:
    return frozenset(map(_singular, starter.frame_words()))


def family_of(text: str) -> str:
    """A key for the words and operators that a template fixes, each counted once, so that a list may be any length.

    A template fills in numbers, letters, names and things, and fixes the words of math and of grammar. A short text
    has too few of those to be known by, so there all words count but common first names.
    """
    tokens = dict.fromkeys(_TOKEN.findall(_NUMBER.sub("#", text.casefold())))
    words = dict.fromkeys(_singular(token) for token in tokens if len(token) > 1)
    known = _frame_words()
    frame = [word for word in words if word in known]
    if len(frame) >= max(FEWEST_FRAME_WORDS, LEAST_FRAME_SHARE * len(words)):
        return digest(*frame, *sorted(token for token in tokens if not token.isalpha() and token != "#"))
    return digest(*dict.fromkeys(map(_slot_or_word, tokens)))


def _slot_or_word(token: str) -> str:
    if token in starter.first_names() or token in _PRONOUNS:
        return "#"
    return "x" if len(token) == 1 and token.isalpha() and token.isascii() else _singular(token)
