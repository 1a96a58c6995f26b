"""KaTeX's drawn copy of a formula as plain math, for a page that has lost the MathML beside it.

KaTeX draws whatever is stacked as a `vlist`, whose layers run from the bottom up.
"""

import re
from collections import defaultdict
from collections.abc import Callable

from bs4 import Tag
from bs4.element import PageElement

from mathtag.formats.markup import notation
from mathtag.formats.markup.elements import classes_of, nearest, parts, style_of


def spell(tag: Tag) -> str:
    # KaTeX strikes a sign through by drawing a private-use slash over it.
    return notation.apart(re.sub(f"\ue020[ {notation.GAP}]*=", "≠", _inside(tag)))


def _classes(tag: Tag) -> list[str]:
    """Newer versions put a prefix before some of the names."""
    return [name.removeprefix("katex-") for name in classes_of(tag)]


def _inside(tag: Tag) -> str:
    return "".join(map(_spell, parts(tag)))


def _spell(node: PageElement) -> str:
    if not isinstance(node, Tag):
        return node.text.replace("\u200b", "")
    classes = _classes(node)
    if "mspace" in classes or "color:transparent" in style_of(node):
        return "" if "margin-right:-" in style_of(node) else " "
    for name in classes:
        if name in _RULES:
            return _RULES[name](node)
    return _inside(node)


def _with_class(tag: Tag, *names: str) -> list[Tag]:
    """The nearest elements of these classes, leaving out those inside a stack."""
    found = nearest(tag, lambda child: {*names, "vlist"} & {*_classes(child)})
    return [child for child in found if {*names} & {*_classes(child)}]


def _layers(tag: Tag) -> list[Tag]:
    return [layer for stack in _with_class(tag, "vlist") for layer in parts(stack) if isinstance(layer, Tag)]


def _stack(tag: Tag) -> list[str]:
    """The layers that hold text, from the top down."""
    return [text for text in map(_spell, reversed(_layers(tag))) if text.strip()]


def _fraction(tag: Tag) -> str:
    stack = _stack(tag)
    has_bar = any(_with_class(layer, "frac-line") for layer in _layers(tag))
    if not has_bar:
        return notation.apart("; ".join(stack))
    return notation.fraction(*stack) if len(stack) == 2 else f" {notation.FORMULA} {' '.join(stack)} "


def _scripts(tag: Tag) -> str:
    stack = _stack(tag)
    if len(stack) == 2:
        return notation.scripted("", stack[1], stack[0])
    reaches_down = _with_class(tag, "vlist-t2")
    return (notation.subscript if reaches_down else notation.superscript)("".join(stack))


def _root(tag: Tag) -> str:
    indexes = _with_class(tag, "root")
    index = "".join(_inside(index.extract()) for index in indexes)
    return notation.root("".join(_stack(tag)), index)


def _accent(tag: Tag) -> str:
    *accents, base = _stack(tag) or [""]
    scripts = "".join(map(_spell, _with_class(tag, "msupsub")))
    return notation.accented(base, "".join(accents)) + scripts


def _table(tag: Tag) -> str:
    """A table is drawn column by column. The cells of a row are at one height."""
    rows = defaultdict(list)
    for column in _with_class(tag, "col-align-l", "col-align-c", "col-align-r"):
        for cell in _layers(column):
            top = re.search(r"top:(-?\d+(?:\.\d+)?)", style_of(cell))
            if top:
                rows[float(top[1])].append(_spell(cell))
    return "".join(notation.table_row(rows[top]) for top in sorted(rows)) or notation.apart(*_stack(tag))


def _delimiter(tag: Tag, sign: str) -> str:
    """A tall bracket is drawn from pieces or paths, which do not tell its shape."""
    if not _with_class(tag, "mult"):
        return _inside(tag)
    return sign + "".join(map(_spell, _with_class(tag, "msupsub")))


_RULES: dict[str, Callable[[Tag], str]] = {
    "mopen": lambda tag: _delimiter(tag, "("),
    "mclose": lambda tag: _delimiter(tag, ")"),
    "mfrac": _fraction,
    "msupsub": _scripts,
    "sqrt": _root,
    "accent": _accent,
    "mtable": _table,
    "overline": lambda tag: notation.overlined("".join(_stack(tag))),
    "underline": lambda tag: notation.marked("".join(_stack(tag))),
    "boxpad": lambda tag: notation.marked(_inside(tag)),
    "vlist-t": lambda tag: notation.apart(*_stack(tag)),
}
