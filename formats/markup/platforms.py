"""The notations that learning platforms and data sets put in plain text: formulas, blanks, figures and variables."""

import re
from collections.abc import Callable

from mathtag.formats.markup import asciimath, notation
from mathtag.formats.markup.boilerplate import VARIABLE
from mathtag.formats.markup.html import IMAGE
from mathtag.formats.markup.notation import BLANK, GAP

Replacement = str | Callable[[re.Match[str]], str]

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_FORMULA = r"\\(\g<inside>\\)"
_FIGURE = f" {IMAGE} "
_BLANK = f" {BLANK}{GAP}"


def _between(opener: str, closer: str) -> str:
    """A pattern for what two marks enclose. It gives up at the next opener, so that unclosed ones cost little."""
    return rf"{opener}(?P<inside>(?:(?!{opener}|{closer}).)*+){closer}"


def _tagged(names: str) -> str:
    return _between(rf"\[(?:{names})\]", rf"\[/(?:{names})\]")


def _mixed_number(match: re.Match[str]) -> str:
    return notation.apart(match[1] or "", notation.fraction(match[2], match[3]))


_DRAWINGS = r"\{(?:tikzpicture|pspicture|picture|asy|circuitikz)\*?\}"

# Each rule has a string that is in every match, which is far cheaper to search for, a pattern and a replacement.
_RULES: list[tuple[str, str, Replacement]] = [
    # Drawing code
    ("[/", _tagged("asy|tikz|img"), _FIGURE),
    ("\\end", _between(rf"\\begin{_DRAWINGS}", rf"\\end{_DRAWINGS}"), _FIGURE),
    ("\\", rf"\\(?:includegraphics|tikz)\*? ?(?:\[[^\[\]]*+\])? ?(?:{_GROUP}|\\draw[^;]{{0,300}}+;)", _FIGURE),
    # edX, Anki and forums
    ("[/", _tagged(r"mathjax|mathjaxinline|latex|tex|math|\$\$?"), _FORMULA),
    ("[/", _tagged("sup"), lambda match: notation.superscript(match["inside"])),
    ("[/", _tagged("sub"), lambda match: notation.subscript(match["inside"])),
    ("[/", _tagged("[biu]"), r"\g<inside>"),
    ("{{c", rf"\{{\{{c\d+::((?:[^{{}}:]|:(?!:)|{_GROUP})*+)(?:::[^{{}}]*+)?\}}\}}", r"\1"),
    ("[sound:", r"\[sound:[^\[\]]*+\]", " "),
    # Wikipedia
    ("frac|", r"\{\{s?frac\|(?:(\w+)\|)?([^{}|]++)\|([^{}|]++)\}\}", _mixed_number),
    # WeBWorK
    ("BEGIN_", r"\bBEGIN_(?:PGML\w*|TEXT)\b", " "),
    ("END_", r"\bEND_(?:PGML\w*|TEXT)\b", " "),
    ("$", r"\$(?:BR|PAR|[BE](?:BOLD|ITALIC|CENTER))\b(?!\$)", " "),
    ("[$", r"\[\$[a-zA-Z]\w*+(?:\[\w+\])?\](?!\$)\*{0,3}", notation.apart(VARIABLE)),
    ("[@", _between(r"\[@", r"@\]") + r"\**", VARIABLE),
    ("[`", _between(r"\[`{1,3}+", r"`{1,3}+\]"), _FORMULA),
    ("[:", _between(r"\[::?+", r"::?+\]"), lambda match: asciimath.spell(match["inside"])),
    ("[_", rf"\[_++\]\*?(?:{_GROUP})*+", _BLANK),
    ("ans_rule", r"\\\{ ?ans_rule\(\d*\) ?\\\}", _BLANK),
    # Perseus, Numbas and STACK
    ("☃", r"\[\[☃ (?:numeric-input|input-number|expression|dropdown|matrix) \d+\]\]", _BLANK),
    ("☃", r"\[\[☃ (?:[\w-]*(?:image|graph|grapher)|number-line|plotter|measurer) \d+\]\]", _FIGURE),
    ("[[", r"\[\[(?:☃ [\w-]+ \d+|(?:validation|feedback):\w+)\]\]", " "),
    ("[[", r"\[\[(?:\d|input:\w+)\]\]", _BLANK),
    # OATutor's figures, and the calculator notes of GSM8K
    ("##", r"(?i)##[^#\s]{1,200}\.(?:gif|png|jpe?g|svg|webp)##", _FIGURE),
    ("<<", r"<<[-+*/%^×÷x$.,()\d ]++=[-+/$.,e\d ]++>>(?= ?[-$.\d])", GAP),
]


def replace_notation(text: str) -> str:
    for trigger, pattern, replacement in _RULES:
        if trigger in text:
            text = re.sub(pattern, replacement, text, flags=re.DOTALL)
    return text
