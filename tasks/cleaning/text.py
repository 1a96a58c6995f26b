"""The cleaner: one raw text in, one line of plain text and plain math out."""

import re

import ftfy

from mathtag.tasks.cleaning import latex, markup, notation, templates

# Part of every cleaned shard's name. Raise it when any text, label or family would come out differently.
CLEANER_VERSION = 1

_REPAIR = ftfy.TextFixerConfig(unescape_html=False, normalization="NFC", explain=False)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f]")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060-\u2064\ufeff]")


class UnusableText(ValueError):
    """The text cannot be labeled. The message says why."""


def clean_text(raw: str) -> str:
    text = _CONTROL.sub(" ", raw if raw.isascii() and "\x1b" not in raw else ftfy.fix_text(raw, _REPAIR))
    try:
        text = latex.replace_latex(templates.replace_variables(markup.strip_markup(text)))
    except RecursionError:
        raise UnusableText("markup nested too deeply to read") from None
    text = templates.remove_boilerplate(text)
    if not text.isascii():
        text = notation.spell_unicode(_INVISIBLE.sub("", ftfy.fixes.uncurl_quotes(text)))
    return " ".join(notation.close_gaps(text).split())


def usable_text(raw: str) -> str:
    """The cleaned text, provided that something is left to label."""
    if not raw.strip():
        raise UnusableText("empty text")
    text = clean_text(raw)
    if not re.search(r"[^\W_]", text.lower().replace(markup.IMAGE, "")):
        raise UnusableText("only an image" if markup.IMAGE in text.lower() else "no text left after cleaning")
    return text
