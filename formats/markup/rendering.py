"""HTML and MathML to text, with the math kept."""

import html
import re
from collections.abc import Callable
from itertools import islice

from bs4 import BeautifulSoup, Tag
from bs4.element import PageElement, PreformattedString

from mathtag.core import limits
from mathtag.core.errors import UnusableText
from mathtag.formats.markup import latex, notation
from mathtag.formats.markup.html import BLANKS, BLOCKS, HIDDEN, IMAGE, strip_markup

_WIRIS = str.maketrans("«»¨§", '<>"&')
_TYPESET = re.compile(r"(?<!\S)(?:katex|mathjax(?:_(?:preview|display|chtml|svg|svg_display))?)(?!\S)")
_BADGE = re.compile(r"creativecommons\.org|licensebuttons\.net")


class _LimitedSoup(BeautifulSoup):
    """Stops parsing at the first tag past a limit."""

    # The document, and the html, body and div around the text.
    WRAPPERS = 4
    opened = 0

    def pushTag(self, tag: Tag) -> None:
        super().pushTag(tag)
        self.opened += 1
        if len(self.tagStack) > limits.NESTING + self.WRAPPERS:
            raise UnusableText(limits.TOO_DEEP)
        if self.opened > limits.TAGS + self.WRAPPERS:
            raise UnusableText(f"more than {limits.TAGS:,} tags")


def render(markup: str) -> str:
    """The visible text, with a line for each block."""
    return _children(_LimitedSoup(f"<div>{markup}", "lxml", huge_tree=True))


def _children(tag: Tag) -> str:
    return "".join([_render(child) for child in tag.children])


def _render(node: PageElement) -> str:
    if not isinstance(node, Tag):
        if isinstance(node, PreformattedString):  # a comment or a declaration
            return ""
        return str(node).replace("\n", " ") if node.parent and node.parent.name == "p" else str(node)
    name = node.name.rpartition(":")[2]
    style = str(node.get("style") or "").lower().replace(" ", "")
    classes = " ".join(filter(None, node.get_attribute_list("class"))).lower()
    if name in HIDDEN or "display:none" in style:
        return notation.GAP
    if _TYPESET.search(classes):
        return _typeset(node)
    rule = _RULES.get(name) or _styled_as(style, classes)
    if rule:
        return rule(node)
    if name in BLANKS:
        is_choice = node.get("type") in ("radio", "checkbox", "hidden", "submit", "button")
        return f" {'' if is_choice else notation.BLANK} {_children(node)}"
    return f"\n{_children(node)}\n" if name in BLOCKS or "display:block" in style else _children(node)


def _styled_as(style: str, classes: str) -> Callable[[Tag], str] | None:
    """Word processors and hand-made pages build math from styled spans."""
    if "vertical-align:super" in style:
        return _sup
    if "vertical-align:sub" in style:
        return _sub
    if re.search(r"\b(?:num|numerator)\b", classes):
        return lambda tag: notation.GAP + _children(tag)
    return _denominator if re.search(r"\b(?:den|denom|denominator)\b", classes) else None


def _denominator(tag: Tag) -> str:
    has_slash = tag.previous_sibling is not None and tag.previous_sibling.text.strip().endswith(("/", "⁄"))
    return f"{'' if has_slash else '/'}{notation.grouped(_children(tag))}{notation.GAP}"


def _typeset(tag: Tag) -> str:
    """KaTeX and MathJax keep a formula two or three times. Its drawn copy is the last resort."""
    for following in islice((node for node in tag.next_siblings if isinstance(node, Tag) or node.text.strip()), 2):
        if not isinstance(following, Tag):
            break
        if _is_formula_script(following):
            return ""
    mathml = tag.find("math")
    return _render(mathml) if mathml else _children(tag)


def _image(tag: Tag) -> str:
    if tag.get("data-mathml"):
        return strip_markup(str(tag["data-mathml"]).translate(_WIRIS), render)
    formula = tag.get("data-latex") or tag.get("data-equation-content")
    if formula:
        return latex.spell(str(formula))
    is_spacer = {tag.get("width"), tag.get("height")} & {"0", "1"}
    if is_spacer or tag.get("role") == "presentation" or _BADGE.search(str(tag.get("src"))):
        return " "
    alt = str(tag.get("alt") or "").strip()
    is_file_name = re.fullmatch(
        r"|NO ALT|image|(?=[^_]*_)\S*|.*\.(?:png|jpe?g|gif|svg|webp)", alt, re.IGNORECASE | re.DOTALL
    )
    return f" {IMAGE} " if is_file_name else f" {IMAGE} {alt} "


def _is_formula_script(tag: Tag) -> bool:
    return tag.name == "script" and str(tag.get("type", "")).startswith("math/tex")


def _script(tag: Tag) -> str:
    return latex.spell(html.unescape(tag.string or "")) if _is_formula_script(tag) else notation.GAP


def _row(tag: Tag) -> str:
    cells = [cell.strip() for cell in _operands(tag)]
    return f"\n{' | '.join(cells)};\n" if any(cells) else "\n"


def _is_fraction_top(tag: PageElement | None) -> bool:
    """Whether this starts a fraction typeset as <sup>1</sup>/<sub>2</sub>."""
    if not isinstance(tag, Tag) or tag.name != "sup" or tag.next_sibling is None:
        return False
    slash = tag.next_sibling
    return str(slash.text).strip() in ("/", "⁄") and getattr(slash.next_sibling, "name", None) == "sub"


def _sup(tag: Tag) -> str:
    text = _children(tag)
    if _is_fraction_top(tag):
        return notation.GAP + notation.grouped(text)
    return "°" if text == "o" else notation.superscript(text)


def _sub(tag: Tag) -> str:
    if tag.previous_sibling is not None and _is_fraction_top(tag.previous_sibling.previous_sibling):
        return notation.grouped(_children(tag)) + notation.GAP
    return notation.subscript(_children(tag))


def _operands(tag: Tag) -> list[str]:
    return [_render(child) for child in tag.children if isinstance(child, Tag) or child.text.strip()]


def _layout(spell: Callable[..., str], count: int) -> Callable[[Tag], str]:
    """The rule for a MathML element with a fixed number of children. A malformed one still keeps them all."""

    def render(tag: Tag) -> str:
        operands = _operands(tag)
        return spell(*operands) if len(operands) == count else f" {' '.join(operands)} "

    return render


def _fenced(tag: Tag) -> str:
    separator = str(tag.get("separators", ",")).strip()[:1]
    return f"{tag.get('open', '(')}{(separator and f'{separator} ').join(_operands(tag))}{tag.get('close', ')')}"


def _accented(base: str, accent: str) -> str:
    return notation.overlined(base) if accent.strip() in ("¯", "‾", "―", "_", "-") else f"{base}{notation.GAP}{accent}"


_RULES: dict[str, Callable[[Tag], str]] = {
    "img": _image,
    "svg": lambda tag: f" {IMAGE} {tag.get_text(' ')} ",
    "script": _script,
    "tr": _row,
    "mtr": _row,
    "td": lambda tag: f" {_children(tag)} ",
    "th": lambda tag: f" {_children(tag)} ",
    "sup": _sup,
    "sub": _sub,
    "math": lambda tag: f"{notation.GAP}{''.join(_operands(tag))}{notation.GAP}",
    "mrow": lambda tag: f"{notation.GAP}{''.join(_operands(tag))}",
    "mspace": lambda tag: f" {_children(tag)}",
    "mn": lambda tag: notation.GAP + _children(tag).strip(),
    "mover": _layout(_accented, 2),
    "u": lambda tag: notation.marked(_children(tag)) if tag.text else _children(tag),
    "mfenced": _fenced,
    "msqrt": lambda tag: notation.root("".join(_operands(tag))),
    "mroot": _layout(notation.root, 2),
    "mfrac": _layout(notation.fraction, 2),
    "msup": _layout(notation.power, 2),
    "msub": _layout(lambda base, index: base + notation.subscript(index), 2),
    "msubsup": _layout(lambda base, index, power: base + notation.subscript(index) + notation.superscript(power), 3),
    "munderover": _layout(lambda base, low, high: base + notation.subscript(low) + notation.superscript(high), 3),
}
