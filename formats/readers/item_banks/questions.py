"""A question, as every format of item bank gives it."""

import re
from collections.abc import Callable
from typing import NamedTuple

from mathtag.core import limits
from mathtag.core.errors import UnusableText
from mathtag.formats.markup.text import visible_text
from mathtag.formats.readers.names import plain

# A name that is made only of these words, numbers and single letters says nothing about the math.
_GENERIC_WORDS = re.compile(
    r"\b(?:question|item|problem|task|exercise|quiz|test|exam|assessment|practice|review|homework|part|section|page"
    r"|unit|lesson|module|chapter|grade|version|untitled|unnamed|name|title|new|default|sample|example|copy|of|no|nr"
    r"|cool down|warm up|exit ticket|multiple|choice|answer|response|true|or|false|essay|short|numerical|matching"
    r"|fill in(?: the)? blank|cloze|text|spacer|stimulus|mcq?|tf|pregunta|ejercicio|frage|aufgabe|vraag|questão"
    r"|domanda|\w)s?\b"
)
_CUT_SHORT = re.compile(r"(?:\. ?\. ?\.|…)$")
_LONGEST_NAME = 500


class Question(NamedTuple):
    line: int
    identifier: str
    name: str
    """What its author called it."""
    text: str
    """The stem and choices as HTML, until the question is `rendered`."""
    question_type: str = ""
    unit: str = ""
    test_id: str = ""
    tags: str = ""
    problem: str | None = None

    def with_text(self, spell: Callable[[], str]) -> "Question":
        try:
            return self._replace(text=spell().strip())
        except RecursionError:
            return self._replace(problem=limits.TOO_DEEP)

    def rendered(self) -> "Question":
        """Its text goes into the output of `label` as it is read, so it must be legible and give no answer away."""
        try:
            return self._replace(text=visible_text(self.text))
        except UnusableText as error:
            return self._replace(text="", problem=str(error))

    @property
    def title(self) -> str:
        """Its name, unless that is generic ("Question 1"), a code ("alg_07") or only the start of its text."""
        name = " ".join(self.name.split())[:_LONGEST_NAME]
        words = re.sub(r"[\W\d_]+", " ", name.casefold())
        if not _GENERIC_WORDS.sub("", words).strip() or name == self.identifier:
            return ""
        if _CUT_SHORT.search(name) or re.search(r"[^\W_]_[^\W_]" if " " in name else r"[\d_]", name):
            return ""
        start = self.text[: 4 * _LONGEST_NAME]
        return "" if plain(start).startswith(plain(name)) and len(name.split()) > 2 else name
