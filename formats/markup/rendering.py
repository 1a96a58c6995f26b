"""HTML to text, with the math kept."""

import html
import re
from itertools import groupby, islice

from bs4 import BeautifulSoup, Tag
from bs4.element import PageElement, PreformattedString

from mathtag.core import limits
from mathtag.core.errors import UnusableText
from mathtag.formats.markup import asciimath, images, katex, mathjax, mathml, notation, omml, symbol_font, tex
from mathtag.formats.markup.elements import Render, Rule, classes_of, local_name, parts, style_of
from mathtag.formats.markup.html import BLANKS, BLOCKS, HIDDEN, IMAGE, INLINE, WIRIS, strip_markup
from mathtag.formats.markup.notation import GAP

_TYPESET = re.compile(
    r"(?<!\S)(?:katex(?:-html)?|mjx-chtml|mathjax(?:_(?:preview|display|chtml|svg|svg_display))?)(?!\S)"
)
_BADGE = re.compile(r"creativecommons\.org|licensebuttons\.net")
_FONT = re.compile(r"font-family:['\"]?([^;,'\"]*)")
_LATEX_ATTRIBUTES = ("data-latex", "data-tex", "data-equation-content")
# These may also hold a flag or an id, so they count only on an element that has no text of its own.
_VAGUE_ATTRIBUTES = ("data-math", "data-formula", "data-equation", "data-expr", "latex")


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
    """Editors split a script where its style changes, so neighboring ones are spelled as one."""
    if len(tag.contents) == 1:
        return _render(tag.contents[0])
    pieces = []
    for kind, run in groupby(((*_as_script(child), child) for child in tag.children), key=lambda found: found[0]):
        _, scripts, children = zip(*run, strict=True)
        if kind and len(scripts) > 1:
            text = "".join(map(_children, scripts))
            pieces.append(_sup(children[-1], text) if kind == "sup" else _sub(children[0], text))
        else:
            pieces += map(_render, children)
    return "".join(pieces)


def _as_script(node: PageElement) -> tuple[str, PageElement]:
    """Whether a node is a "sup" or a "sub", perhaps inside styled spans, and the element that makes it one."""
    while isinstance(node, Tag):
        kind = node.name if node.name in ("sup", "sub") else _styled_as(node) if node.name in INLINE else ""
        if kind in ("sup", "sub"):
            return kind, node
        if kind or node.name not in INLINE or len(node.contents) != 1:
            break
        node = node.contents[0]
    return "", node


def _render(node: PageElement) -> str:
    if not isinstance(node, Tag):
        return _text(node)
    name = node.name[4:].replace("-", "") if node.name.startswith("qti-") else local_name(node)
    if name in HIDDEN or "display:none" in style_of(node):
        return GAP
    formula = _formula(node) if (node.attrs or name == "mjx-container") and name not in mathml.RULES else None
    if formula is not None:
        return formula
    if node.attrs and _font(node) == "symbol":
        _mark_symbol_font(node)
    if name in BLANKS:
        is_choice = node.get("type") in ("radio", "checkbox", "hidden", "submit", "button")
        return f" {'' if is_choice else notation.BLANK} {_children(node)}"
    rule = omml.RULES.get(node.name) or _RULES.get(name)
    return rule(node, _render) if rule else _styled(node, name)


def _styled(tag: Tag, name: str) -> str:
    """An element that has no rule of its own, by its style and by whether it is a block."""
    look = _styled_as(tag)
    text = _RULES[look](tag, _render) if look else _children(tag)
    if look in ("sup", "sub", "a numerator", "a denominator"):
        return text
    if name in BLOCKS or "display:block" in style_of(tag):
        return f"\n{text}\n"
    return text if name in INLINE else f" {text} "


def _styled_as(tag: Tag) -> str:
    """The name of the rule that an element's style or class calls for, if any."""
    looks = f"{style_of(tag)} .{' .'.join(classes_of(tag))}" if tag.attrs else ""
    return next((name for name, pattern in _STYLES.items() if pattern.search(looks)), "") if looks else ""


def _font(tag: Tag) -> str:
    family = _FONT.search(style_of(tag))
    return family[1] if family else str(tag.get("face", "")).lower().partition(",")[0].strip()


def _mark_symbol_font(tag: Tag) -> None:
    """Note the font on an element, and hand it down to the children that name none of their own."""
    for element in [tag, *(child for child in tag.children if isinstance(child, Tag) and not _font(child))]:
        element["face"] = "symbol"


def _text(node: PageElement) -> str:
    if isinstance(node, PreformattedString) or not node.parent:  # a comment or a declaration
        return ""
    text = str(node).translate(symbol_font.DRAWN_AS) if node.parent.get("face") == "symbol" else str(node)
    return text.replace("\n", " ") if node.parent.name == "p" else text


def _formula(tag: Tag) -> str | None:
    """The formula that an element draws or holds in an attribute, if it does."""
    classes = classes_of(tag)
    is_typeset = tag.name == "mjx-container" or _TYPESET.search(" ".join(classes))
    if is_typeset and _has_better_copy(tag):
        return ""
    if tag.get("data-mathml"):
        return strip_markup(str(tag["data-mathml"]).translate(WIRIS), render)
    if tag.get("data-asciimath"):
        return asciimath.spell(str(tag["data-asciimath"]))
    is_named_math = re.search("math|formula|equation|tex(?!t)", f"{classes} {tag.get('data-type')}")
    for name in (*_LATEX_ATTRIBUTES, *_VAGUE_ATTRIBUTES, *(["data-value"] if is_named_math else [])):
        if tag.get(name) not in (None, "", "true", "false") and (name not in _VAGUE_ATTRIBUTES or not tag.text.strip()):
            return tex.spell(re.sub(r"^\\[(\[]|\\[)\]]$", "", str(tag[name])))
    return _typeset(tag) if is_typeset else None


def _has_better_copy(tag: Tag) -> bool:
    """MathJax 2 keeps a formula up to three times: a preview, the drawing, and then its source."""
    for following in islice((node for node in tag.next_siblings if isinstance(node, Tag) or node.text.strip()), 2):
        if not isinstance(following, Tag):
            break
        is_drawing = _TYPESET.search(" ".join(classes_of(following)))
        if "mathjax_preview" in classes_of(tag) and is_drawing:
            return True
        if following.name == "script":
            return str(following.get("type")).startswith(("math/tex", "math/asciimath", "math/mml"))
        if is_drawing:
            break
    return False


def _typeset(tag: Tag) -> str:
    """The MathML that KaTeX or MathJax keeps for screen readers. Its drawing is the last resort."""
    math = tag.find("math")
    if math:
        return _render(math)
    if tag.find(class_="mord") or "katex-html" in classes_of(tag):
        return katex.spell(tag.find(class_="katex-html") or tag)
    if tag.find(True, {"data-mathml": True}):
        return _children(tag)
    math = mathjax.as_mathml(tag)
    if math:
        return _render(math)
    is_drawn = tag.name == "mjx-container" or tag.find("svg") or (tag.find(class_="math") and not tag.text.strip())
    return f" {notation.FORMULA} " if is_drawn else _children(tag)


def _image(tag: Tag, _: Render) -> str:
    is_spacer = {tag.get("width"), tag.get("height")} & {"0", "1"}
    text = images.describe(str(tag.get("src") or ""), str(tag.get("alt") or ""), " ".join(classes_of(tag)))
    if text.strip() == IMAGE and "equation_image" in classes_of(tag) and tag.get("title"):
        return tex.spell(str(tag["title"]))
    is_decoration = is_spacer or tag.get("role") == "presentation" or _BADGE.search(str(tag.get("src")))
    return " " if is_decoration and IMAGE in text else text


def _script(tag: Tag, _: Render) -> str:
    kind, source = str(tag.get("type", "")), tag.string or ""
    if kind.startswith("math/mml"):
        return render(source)
    if kind.startswith("math/asciimath"):
        return asciimath.spell(html.unescape(source))
    return tex.spell(html.unescape(source)) if kind.startswith("math/tex") else GAP


def _is_fraction_top(tag: PageElement | None) -> bool:
    """Whether this starts a fraction typeset as <sup>1</sup>/<sub>2</sub>."""
    if tag is None or tag.next_sibling is None or tag.next_sibling.next_sibling is None:
        return False
    slash, bottom = tag.next_sibling, tag.next_sibling.next_sibling
    return _as_script(tag)[0] == "sup" and _as_script(bottom)[0] == "sub" and slash.text.strip() in ("/", "⁄")


def _sup(tag: PageElement, text: str) -> str:
    if _is_fraction_top(tag):
        return GAP + notation.grouped(text)
    return "°" if text == "o" else notation.superscript(text)


def _sub(tag: PageElement, text: str) -> str:
    if tag.previous_sibling is not None and _is_fraction_top(tag.previous_sibling.previous_sibling):
        return notation.grouped(text) + GAP
    return notation.subscript(text)


def _fraction(tag: Tag, _: Render) -> str:
    """A fraction that a style sheet stacks from two elements."""
    halves = [part for part in parts(tag) if part.text.strip() not in ("/", "⁄")]
    if len(halves) != 2 or any(_styled_as(part) == "a denominator" for part in tag.find_all(True, limit=20)):
        return _children(tag)
    top, bottom = halves
    if not (isinstance(top, Tag) and isinstance(bottom, Tag)) or "/" in bottom.text.strip()[1:]:
        return _children(tag)
    return notation.fraction(_children(top), _children(bottom).strip().lstrip("/⁄"))


def _numerator(tag: Tag, _: Render) -> str:
    following = (node for node in islice(tag.next_siblings, 4) if isinstance(node, Tag))
    has_denominator = any(_styled_as(node) == "a denominator" for node in following)
    return GAP + (notation.grouped(_children(tag)) if has_denominator else _children(tag))


def _denominator(tag: Tag, _: Render) -> str:
    before = next(filter(None, (node.text.strip() for node in islice(tag.previous_siblings, 2))), "")
    has_slash = before.endswith(("/", "⁄"))
    return f"{'' if has_slash else '/'}{notation.grouped(_children(tag))}{GAP}"


_SMALL = r"font-size:(?:smaller|x+-small|0?\.[4-8]\d*em|[4-8]\d%)"
# Word processors and hand-made pages build math from styled spans. A class is matched with a dot before it.
_STYLES = {
    name: re.compile(pattern)
    for name, pattern in {
        "sup": r"vertical-align:super| \.sup(?:erscript)?(?!\S)"
        rf"|^(?=.*{_SMALL})(?:.*vertical-align:(?:top|text-top|0?\.[3-9]\d*em)|(?=.*:relative).*(?<!-)top:-)",
        "sub": r"vertical-align:sub| \.subscript(?!\S)",
        "a numerator": r" \.\S*\b(?:num|numerator)\b",
        "a denominator": r" \.\S*\b(?:den|denom|denominator)\b",
        "a fraction": r" \.(?:frac|fraction)(?!\S)",
        "a bar": r"overline|border-top:(?!none|0)| \.(?:repeating|vinculum)\b",
        "del": r"line-through|display:inline-block",
        "td": r"display:table-cell| \.\S*\b(?:choice|option|cell)\b",
    }.items()
}
_RULES: dict[str, Rule] = {
    **mathml.RULES,
    **dict.fromkeys(["tr", "row"], mathml.table_row),
    **dict.fromkeys(["td", "th"], lambda tag, _: f" {_children(tag)} "),
    **dict.fromkeys(["del", "s", "strike"], lambda tag, _: notation.apart(_children(tag))),
    **dict.fromkeys(["anki-mathjax", "math-field", "tex-math"], lambda tag, _: tex.spell(tag.text)),
    "img": _image,
    "svg": lambda tag, _: f" {IMAGE} {tag.get_text(' ')} ",
    "script": _script,
    "sup": lambda tag, _: _sup(tag, _children(tag)),
    "sub": lambda tag, _: _sub(tag, _children(tag)),
    "u": lambda tag, _: notation.marked(_children(tag)) if tag.text else _children(tag),
    "a numerator": _numerator,
    "a denominator": _denominator,
    "a fraction": _fraction,
    "a bar": lambda tag, _: notation.overlined(_children(tag)),
}
