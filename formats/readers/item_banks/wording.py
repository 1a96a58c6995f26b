"""Writing what a student sees as HTML. Rendering it, with its formulas, is left to `formats.markup`."""

import html
import re
from collections.abc import Callable, Iterable

from mathtag.formats.markup import notation
from mathtag.formats.markup.boilerplate import VARIABLE
from mathtag.formats.markup.html import VOID
from mathtag.formats.readers.item_banks.documents import Element

Spell = Callable[[Element], str]

BLANK = f" {notation.BLANK} "

_WRAPPED = re.compile(r"<(p|div)(?:\s[^<>]*+)?>(?P<inside>(?:(?!</?\1\b).)*+)</\1>", re.DOTALL)
_PADDING = re.compile(r"(?:\s|&nbsp;|<br ?/?>)++")


def escaped(text: str | None) -> str:
    return html.escape(text or "", quote=False)


def block(markup: str) -> str:
    """Set markup apart, so that neither its last number nor an unclosed tag runs into what follows."""
    return f"<div>{markup}</div>" if markup.strip() else " "


def variable(placeholder: re.Match[str]) -> str:
    """The mark for a value that is drawn at random. Two in a row would be read as Markdown's heading."""
    return VARIABLE + " " * placeholder.string.startswith(("{", "["), placeholder.end())


def image(description: str = "", address: str = "") -> str:
    return f'<img src="{html.escape(address)}" alt="{html.escape(description.strip())}">'


def choices(options: Iterable[str], order_is_key: bool = False) -> str:
    """Spell choices as the cleaner spells a cloze question's. With only spaces, 1 and 1/2 would be a mixed number."""
    shown = list(filter(None, map(_unwrapped, options)))
    shown = sorted(set(shown)) if order_is_key else shown
    spans = (f"<span>{option}</span>" if "<" in option else option for option in shown)
    return f" ({'; '.join(spans)}) " if shown else " "


def _unwrapped(markup: str) -> str:
    """Editors put each choice in a paragraph, and often end it with a line break."""
    for _ in range(4):
        ends = [match.start() for match in _PADDING.finditer(markup) if match.end() == len(markup)]
        markup = markup[: ends[0] if ends else None].lstrip()
        wrapped = _WRAPPED.fullmatch(markup)
        if not wrapped:
            break
        markup = wrapped["inside"]
    return markup


def contents(element: Element, spell: Spell, text: Callable[[str | None], str] = escaped) -> str:
    """The markup inside an element. An entity that an unread DTD defines, such as `&nbsp;`, stays as written."""
    pieces = [text(element.text)]
    for child in element:
        is_entity = not isinstance(child.tag, str) and child.tag.__name__ == "Entity"
        pieces += [spell(child) if isinstance(child.tag, str) else child.text if is_entity else "", text(child.tail)]
    return "".join(pieces)


def as_html(element: Element, spell: Spell | None = None) -> str:
    """An element of XHTML or MathML without its namespace, and with the end tag that an HTML parser needs."""
    name = element.tag.rpartition("}")[2]
    attributes = "".join(f' {key}="{html.escape(value)}"' for key, value in element.items() if "}" not in key)
    inside = contents(element, spell or as_html)
    return f"<{name}{attributes}>{inside}" + ("" if name in VOID else f"</{name}>")


def embedded_html(element: Element) -> str:
    """The HTML that an element holds, whether it is escaped or written as child elements."""
    has_elements = any(isinstance(child.tag, str) for child in element)
    return contents(element, as_html, escaped if has_elements else lambda text: text or "")
