"""The cleaner: one raw text in, one line of plain text and plain math out."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mathtag.core import limits
from mathtag.core.columns import matching
from mathtag.core.errors import UnusableText
from mathtag.formats.markup import escapes, latex, markdown, notation, platforms, quizzes, symbol_font
from mathtag.formats.markup.boilerplate import DEFAULT_RULES, Rules
from mathtag.formats.markup.html import IMAGE, strip_markup

# Part of every cleaned shard's name. Raise it when any text, label or family would come out differently.
CLEANER_VERSION = 4

# Matches a cleaned text that holds math which could not be rendered: the mark of a lost formula, or LaTeX left as
# written. A backslash inside a word or before another, as in a Windows path, is not LaTeX. Both RE2 and `re` read it.
UNRENDERED = r"\[formula\]|\\[a-zA-Z]+\*?(?:\[[^\]]*\])?\{|(?:^|[^\w:.%~\\])\\(?:[(\[]|[a-zA-Z]+(?:[^\w.\\]|\.?$|\. ))"

_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f]")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060-\u2064\ufeff]")
# An embedded image is most of its cell, and no later step need read it.
_EMBEDDED = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=%]{100,}+")
# ftfy judges a character by its neighbors, so it has nothing to find in the middle of a long run of plain ASCII.
_PLAIN_RUN = re.compile(r"([ -~]{6})[ -~]+([ -~]{6})")
# Everything that `usable_text` acts on, apart from `Rules`: characters beyond plain ASCII, markup, LaTeX, variables,
# an image, loose spaces, or no letter or digit. A new cleaning step must add its trigger here.
_MAY_CHANGE = (
    r"[^ -~]|[<\\${`]|&\S+;|;base64,|(?i:\[image\]|\[formula\])|^ | $|  |^[^A-Za-z0-9]*$"
    r"|[*_].*[*_]|~~|##|^::|--.?\||\[(?:[\[_:@/]|sound:)|\]\(|(?:BEGIN|END)_"
)
# Anything but letters, digits and the punctuation that no notation starts with.
_MAY_HAVE_MARKUP = re.compile(r"""[^A-Za-z0-9 .,:?!'"()+=/%-]""")
# Normalizing a run of combining marks takes quadratic time. No script stacks more than a few.
_MOST_MARKS = 100
_SIGNS = re.compile(rf"[^\w -~]{{{_MOST_MARKS},}}+")


def tidied(texts: pa.Array, rules: Rules) -> tuple[pa.Array, np.ndarray]:
    """The fast path for a column: its texts without loose spaces, and a mask of those that need no more cleaning."""
    if not rules.variables:  # a user's variables are matched before spaces are closed up
        texts = pc.replace_substring_regex(pc.ascii_trim(texts, " "), "  +", " ")
    clean = ~matching(texts, _MAY_CHANGE)
    clean[clean] = ~rules.may_change(texts.filter(clean))
    return texts, clean


def clean_text(raw: str, rules: Rules = DEFAULT_RULES) -> str:
    has_markup = _MAY_HAVE_MARKUP.search(raw) or raw.startswith("::")
    text = _rendered(raw, rules) if has_markup else rules.replace_variables(raw)
    if not text.isascii():
        _check_marks(text)
        text = symbol_font.replace_private_use(_INVISIBLE.sub("", _uncurled(text)))
        text = notation.close_gaps(notation.spell_unicode(text))
    return " ".join(rules.remove_boilerplate(_lines(text)).split())


def usable_text(raw: str, kind: str = "problem", rules: Rules = DEFAULT_RULES, channel: str = "") -> str:
    """The cleaned text. Raises `UnusableText` if nothing is left to label."""
    if not raw.strip():
        raise UnusableText("empty text")
    text = clean_text(raw, rules)
    if not re.search(r"[^\W_]", text.lower().replace(IMAGE, "").replace(notation.FORMULA, "")):
        if notation.FORMULA in text.lower():
            raise UnusableText("only a formula that cannot be read")
        raise UnusableText("only an image" if IMAGE in text.lower() else "no text left after cleaning")
    return rules.trim_title(text, channel) if kind == "title" else text


def visible_text(markup: str) -> str:
    """The first steps of cleaning, for a text that people will also read: no HTML, and no key of a cloze question."""
    try:
        text = platforms.replace_notation(quizzes.replace_cloze(strip_markup(_EMBEDDED.sub("", markup), _render)))
    except RecursionError:
        raise UnusableText(limits.TOO_DEEP) from None
    return _lines(notation.close_gaps(text))


def _lines(text: str) -> str:
    return "\n".join([" ".join(words) for words in map(str.split, text.splitlines()) if words])


def _rendered(raw: str, rules: Rules) -> str:
    text = _EMBEDDED.sub("", raw) if ";base64," in raw else raw
    text = quizzes.replace_gift(escapes.unescaped(text))
    text = _CONTROL.sub(" ", text if text.isascii() and "\x1b" not in text else _repaired(text))
    try:
        text = quizzes.replace_cloze(rules.replace_variables(strip_markup(text, _render)))
        return latex.replace_latex(markdown.replace_markdown(platforms.replace_notation(text)))
    except RecursionError:  # LaTeX also nests without braces, as environments do
        raise UnusableText(limits.TOO_DEEP) from None


def _check_marks(text: str) -> None:
    if len(text) - len(text.encode("ascii", "ignore")) <= _MOST_MARKS:
        return
    for signs in _SIGNS.findall(text):
        if sum(map(bool, map(unicodedata.combining, signs))) > _MOST_MARKS:
            raise UnusableText(f"more than {_MOST_MARKS} combining marks in a row")


def _repaired(text: str) -> str:
    """Mend wrongly decoded text. ftfy is slow, so an abridged copy shows first whether the text needs all of it."""
    import ftfy  # noqa: PLC0415 - ASCII need not wait for it

    _check_marks(text)
    config = ftfy.TextFixerConfig(unescape_html=False, normalization="NFC", explain=False)
    abridged = _PLAIN_RUN.sub(r"\1\2", text)
    is_worth_trying = 2 * len(abridged) < len(text) and "\x1b" not in text
    if is_worth_trying and ftfy.fix_text(abridged, config) == ftfy.fixes.fix_line_breaks(_uncurled(abridged)):
        return ftfy.fixes.fix_line_breaks(_uncurled(text))
    return ftfy.fix_text(text, config)


def _uncurled(text: str) -> str:
    import ftfy  # noqa: PLC0415 - ASCII need not wait for it

    return ftfy.fixes.uncurl_quotes(text)


def _render(markup: str) -> str:
    from mathtag.formats.markup.rendering import render  # noqa: PLC0415 - plain text need not wait for the HTML parser

    return render(markup)
