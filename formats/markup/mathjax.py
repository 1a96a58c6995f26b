"""MathJax's drawn copy of a formula, turned back into the MathML that it was drawn from.

Each of its outputs names the MathML element behind a part of the drawing: in a tag's name, a class or an attribute.
"""

import re

from bs4 import Tag

from mathtag.formats.markup import mathml
from mathtag.formats.markup.elements import classes_of, nearest, style_of

_ELEMENTS = {*mathml.RULES, "mtable", "mphantom", "texatom"}
_TOKENS = ("mn", "mi", "mo", "mtext", "ms")
_SCRIPTED = {"msubsup": ("msup", "msub"), "munderover": ("mover", "munder")}
# A tall bracket is drawn from pieces, of which this is the first.
_TALL = dict(zip("⎛⎞⎡⎤⎧⎫", "()[]{}", strict=True))
_ROLES = {"base": 0, "op": 0, "sub": 1, "under": 1, "sup": 2, "over": 2, "root": 2}


def as_mathml(drawing: Tag) -> Tag | None:
    children = [_rebuilt(child) for child in nearest(drawing, _element)]
    return _new("math", children) if any(child.text for child in children) else None


def _names(tag: Tag) -> list[str]:
    names = [str(tag.get("data-mml-node", "")).lower(), tag.name, *classes_of(tag)]
    return [re.sub("^mjxp?-", "", name) for name in names]


def _element(tag: Tag) -> str:
    return next((name for name in _names(tag) if name in _ELEMENTS), "")


def _new(name: str, children: list[Tag] | list[str]) -> Tag:
    tag = Tag(name=name)
    tag.extend(children)
    return tag


def _rebuilt(tag: Tag) -> Tag:
    name = _element(tag)
    if name in _TOKENS:
        token = _new(name, [_characters(tag)])
        # MathJax never splits a number, except where its style changes.
        token["mathvariant"] = "normal"
        return token
    children = list(nearest(tag, _element))
    if name in ("msqrt", "mroot"):
        children = [child for child in children if _element(child) != "mo" or _characters(child) != "√"]
    if name in ("mroot", "mover", "munder", *_SCRIPTED):
        name, children = _in_order(name, tag, children)
    rebuilt = _new("mrow" if name == "texatom" else name, [_rebuilt(child) for child in children])
    if name == "menclose":
        rebuilt["notation"] = _shape(tag)
    if name == "mfrac" and tag.find("mjx-frac", atop="true", recursive=False):
        rebuilt["linethickness"] = "0"
    return rebuilt


def _shape(enclosure: Tag) -> str:
    if enclosure.find(["dbox", "mjx-dbox", "path"], recursive=False):
        return "longdiv"
    return "strike" if enclosure.find(re.compile("^line$|strike$")) else "box"


def _in_order(name: str, tag: Tag, children: list[Tag]) -> tuple[str, list[Tag]]:
    """MathML has the base first, then what is below it, then what is above. A drawing has an order of its own."""
    roles = [_role(child, tag) for child in children]
    if any(roles):
        children = [child for _, child in sorted(zip(roles, children, strict=True), key=lambda pair: pair[0])]
    elif len(children) == 3 and _top(children[1]) <= _top(children[2]):
        children = [children[0], children[2], children[1]]
    if name in _SCRIPTED and len(children) == 2:  # MathJax 2 has one name for all three
        is_below = 1 in roles if any(roles) else _top(children[1]) > _top(children[0])
        name = _SCRIPTED[name][is_below]
    return name, children


def _role(child: Tag, parent: Tag) -> int:
    for wrapper in child.parents:
        if wrapper is parent:
            break
        for name in _names(wrapper):
            if name in _ROLES:
                return _ROLES[name]
    return 0


def _top(tag: Tag) -> float:
    """How far down a part is drawn. An SVG drawing measures upward."""
    height = re.search(r"translate\([-\d.]+, ?(-?\d+)", str(tag.get("transform")))
    if height:
        return -float(height[1])
    top = re.search(r"(?<![\w-])top:(-?\d+(?:\.\d+)?)", style_of(tag.parent or tag))
    return float(top[1]) if top else 0


def _code(tag: Tag) -> str:
    code = re.search(r"(?:^| mjx-c)([0-9a-f]{2,5})\b", " ".join([str(tag.get("data-c", "")).lower(), *classes_of(tag)]))
    return chr(int(code[1], 16)) if code and not re.fullmatch("d[89a-f]..", code[1]) else ""


def _characters(token: Tag) -> str:
    """MathJax 3 gives each character by its code, and leaves it to a font or a path to draw it."""
    glyphs = nearest(token, lambda part: _code(part) or part.name in ("mjx-utext", "text"))
    text = "".join(_code(glyph) or glyph.text for glyph in glyphs) or token.text
    return _TALL.get(text[:1], text)
