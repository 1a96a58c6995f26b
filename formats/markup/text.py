"""The cleaner: one raw text in, one line of plain text and plain math out."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mathtag.core import limits
from mathtag.core.columns import matching
from mathtag.core.errors import UnusableText
from mathtag.formats.markup import html as markup
from mathtag.formats.markup import latex, notation
from mathtag.formats.markup.boilerplate import DEFAULT_RULES, Rules
from mathtag.formats.markup.characters import repaired, uncurled

# Part of every cleaned shard's name. Raise it when any text, label or family would come out differently.
CLEANER_VERSION = 2

_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f]")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060-\u2064\ufeff]")
# An embedded image is most of its cell, and no later step need read it.
_EMBEDDED = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=%]{100,}+")
# All that `usable_text` acts on, but for `Rules`: other characters than plain ASCII, markup, LaTeX, variables, an
# image, loose spaces, or no letter or digit. A new step must add its trigger here.
_MAY_CHANGE = r"[^ -~]|[<\\${]|&\S+;|;base64,|(?i:\[image\])|^ | $|  |^[^A-Za-z0-9]*$"


def tidied(texts: pa.Array, rules: Rules) -> tuple[pa.Array, np.ndarray]:
    """The texts without loose spaces, and which of those are what `usable_text` gives before it trims a title."""
    if not rules.variables:  # which are sought before spaces are closed up
        texts = pc.replace_substring_regex(pc.ascii_trim(texts, " "), "  +", " ")
    clean = ~matching(texts, _MAY_CHANGE)
    clean[clean] = ~rules.may_change(texts.filter(clean))
    return texts, clean


def clean_text(raw: str, rules: Rules = DEFAULT_RULES) -> str:
    text = _EMBEDDED.sub("", raw) if ";base64," in raw else raw
    text = _CONTROL.sub(" ", text if text.isascii() and "\x1b" not in text else repaired(text))
    try:
        text = latex.replace_latex(rules.replace_variables(markup.strip_markup(text)))
    except RecursionError:  # LaTeX also nests without braces, as environments do
        raise UnusableText(limits.TOO_DEEP) from None
    if not text.isascii():
        text = notation.close_gaps(notation.spell_unicode(_INVISIBLE.sub("", uncurled(text))))
    lines = "\n".join([" ".join(words) for line in text.splitlines() if (words := line.split())])
    return " ".join(rules.remove_boilerplate(lines).split())


def usable_text(raw: str, kind: str = "problem", rules: Rules = DEFAULT_RULES, channel: str = "") -> str:
    """The cleaned text, provided that something is left to label."""
    if not raw.strip():
        raise UnusableText("empty text")
    text = clean_text(raw, rules)
    if not re.search(r"[^\W_]", text.lower().replace(markup.IMAGE, "")):
        raise UnusableText("only an image" if markup.IMAGE in text.lower() else "no text left after cleaning")
    return rules.trim_title(text, channel) if kind == "title" else text
