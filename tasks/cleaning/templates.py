"""What a platform adds to content, which a model would memorize, and what makes texts variants of one another."""

import re

from mathtag.core import starter
from mathtag.core.files import digest

VARIABLE = "#"

_VARIABLE = re.compile(r"%v\{[^{}]{1,80}\}|\$\{[A-Za-z_][\w.]{2,60}\}(?!\$)")
_MUSTACHE = re.compile(r"\{\{ ?[A-Za-z_][\w.]{0,60} ?\}\}")
_PUBLISHER = (
    r"(?:Engage ?NY|Eureka Math|Great Minds|Illustrative Mathematics|Open ?Up ?Resources|Utah Middle School Math)"
)
_FOOTER = re.compile(
    rf"(?:(?:Modified|Adapted|Copied|Taken)(?: for free)? from\s{{1,9}}|(?:{_PUBLISHER}\s{{0,9}})?©\s?){_PUBLISHER}"
    rf"(?:[\s.,|©]{{0,9}}(?:{_PUBLISHER}|org|Disclaimer|Full Attribution|All rights reserved)\b)*+\.?"
    r"|^[ \t]{0,9}(?:Copyright ©?|©) ?(?:19|20)\d\d\b[^\n.?]{0,80}\.?(?: All rights reserved\.?)?[ \t]*+$",
    re.IGNORECASE | re.MULTILINE,
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
# Without the minus sign, which is also a hyphen and part of a number.
_WORD_OR_OPERATOR = re.compile(r"[^\W_]+|[#+*/×÷·^=<>≤≥%]")
_PRONOUNS = frozenset(["he", "she", "him", "his", "her", "hers"])


def replace_variables(text: str) -> str:
    """Runs before LaTeX is read, since `%v{x}` and `${x}` look like it."""
    return _VARIABLE.sub(VARIABLE, text)


def remove_boilerplate(text: str) -> str:
    """Runs after LaTeX is read, since `{{x}}` is a template variable only outside a formula."""
    return _FOOTER.sub(" ", _MUSTACHE.sub(VARIABLE, text))


def family_of(text: str) -> str:
    """A key shared by texts that differ only in numbers, common first names, case, spacing or punctuation."""
    words, names = _WORD_OR_OPERATOR.findall(_NUMBER.sub(VARIABLE, text.casefold())), starter.first_names()
    return digest("".join(VARIABLE if word in names or word in _PRONOUNS else word for word in words))
