"""Markdown, read more strictly than a Markdown parser reads it, since `2*3*4`, `___` and `- 5` are math."""

import re

from mathtag.formats.markup import asciimath, images, notation
from mathtag.formats.markup.platforms import Replacement

_LABEL = r"\[((?:[^\[\]\n]|\[[^\[\]\n]*+\])*+)\]"
_ADDRESS = r"((?:[^()\s]|\([^()\s]*+\))*+)(?: \"[^\"\n]*+\")?\)"
_TABLE_RULE = r"\|? ?:?-++:? ?(?:\| ?:?-++:? ?)++\|?|\| ?:?-{3,}+:? ?\|"


def _table(match: re.Match[str]) -> str:
    rows = [match["head"], *match["body"].splitlines()]
    return "".join(notation.table_row(row.strip().removeprefix("|").removesuffix("|").split("|")) for row in rows)


def _emphasis(match: re.Match[str]) -> str:
    """Stars between two operands multiply, however they are spaced."""
    before = match.string[max(match.start() - 3, 0) : match.start()]
    after = match.string[match.end() : match.end() + 3]
    is_between = re.search(r"(?:[\d)]|\b[a-zA-Z]) $", before) and re.match(r" (?:[\d(]|[a-zA-Z]\b)", after)
    return match[0] if is_between and not re.search("[a-zA-Z]{3}", match[1]) else match[1]


# Each rule has a string that is in every match, a pattern and a replacement.
_RULES: list[tuple[str, str, Replacement]] = [
    (
        "![",
        rf"!{_LABEL}\((?=[^()\s]*[:/]|[^()\s]*\.[a-z]){_ADDRESS}",
        lambda match: images.describe(match[2], match[1]),
    ),
    ("](", rf"{_LABEL}\((?=https?:|mailto:|www\.|\.{{0,2}}/\w|#[a-z]|[\w/-]+\.[a-z]{{2,4}}\)){_ADDRESS}", r"\1"),
    ("|", rf"^(?P<head>[^|\n]*+\|.*+)\n *+(?:{_TABLE_RULE}) *+$(?P<body>(?:\n[^|\n]*+\|.*+)*+)", _table),
    ("--", r"(?<=\| )\|(?: ?:?-{3,}+:? ?\|){2,}+(?= \|)", ""),
    # A single `#` more often means "number".
    ("#", r"^ {0,3}#{2,6} ++|\A# (?=[A-Z].*+\n)| #{2,6}$", ""),
    ("```", r"^```[a-z]*+$", ""),
    ("`", r"(?<![a-zA-Z`])`([^`\n]++)`(?![a-zA-Z`])", lambda match: asciimath.spell(match[1])),
    ("**", r"(?<![\w*)])(\*\*\*?)(?![\s*])((?:[^*\n]|\*(?!\*))++)(?<!\s)\1(?![\d*])", r"\2"),
    ("*", r"(?<![^\s(\"])\*(?=[\w$])([^*\n]++)(?<![\s^])\*(?![\w*(])", _emphasis),
    # A blank is written with the same character, so only words and numbers count.
    ("_", r"(?<![^\s(\"])(__?)([^\W\d_][^_=\n]*+|\d++)(?<![\s,+\\-])\1(?![\w{])", r"\2"),
    ("~~", r"(?<!~)~~(?![\s~])([^~\n]++)(?<!\s)~~(?!~)", notation.apart(r"\1")),
]


def replace_markdown(text: str) -> str:
    text = text.replace("\r\n", "\n")
    for trigger, pattern, replacement in _RULES:
        if trigger in text:
            text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text
