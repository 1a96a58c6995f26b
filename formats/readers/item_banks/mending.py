"""Making XML of a QTI item that has HTML pasted into it, as some of Illustrative Mathematics' exports do.

lxml's own recovery loses text: it drops `&nbsp;` from between two numbers, and ends the item at a stray end tag.
"""

import html
import re

from mathtag.core import limits
from mathtag.formats.markup.html import VOID

_END = re.compile(rb"</(?:\w+:)?(?:assessmentItem|qti-assessment-item)\s*>\s*\Z")
_TOKEN = re.compile(
    r"(?P<kept><!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<[?!])"
    r"""|<(?P<end>/)?(?P<name>[A-Za-z_][\w:.-]*+)(?P<attributes>(?:\s++[\w:.-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*+\s*+)"""
    r"(?P<empty>/)?>|&(?:#?\w++;)?|<",
    re.DOTALL | re.ASCII,
)
_SIGN = re.compile(r"&(?:#?\w++;)?|<", re.ASCII)
# A stray end tag of HTML must not end one of these.
_STRUCTURE = re.compile("prompt|choice|interaction|feedback|rubric|item", re.IGNORECASE)


def is_whole_item(content: bytes) -> bool:
    return bool(_END.search(content[-200:]))


def mended(content: bytes) -> bytes:
    """Close the tags that are left open, drop stray end tags and escape stray signs. Lines keep their numbers."""
    opened: list[str] = []

    def mend(match: re.Match[str]) -> str:
        name = match["name"]
        if not name:
            return match["kept"] or _escaped(match)
        if match["end"]:
            return _closed(name, opened)
        is_empty = match["empty"] or name.lower() in VOID or len(opened) > limits.NESTING
        if not is_empty:
            opened.append(name)
        return f"<{name}{_SIGN.sub(_escaped, match['attributes'])}{'/' if is_empty else ''}>"

    # Latin-1 leaves every byte as it is, whatever the document's encoding.
    return _TOKEN.sub(mend, content.decode("latin-1")).encode("latin-1")


def _escaped(sign: re.Match[str]) -> str:
    return "".join(f"&#{ord(character)};" for character in html.unescape(sign[0]))


def _closed(name: str, opened: list[str]) -> str:
    for depth in reversed(range(len(opened))):
        if opened[depth].lower() == name.lower():
            ends = "".join(f"</{inner}>" for inner in reversed(opened[depth:]))
            del opened[depth:]
            return ends
        if _STRUCTURE.search(opened[depth]) and not _STRUCTURE.search(name):
            break
    return " "
