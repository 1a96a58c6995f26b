"""MathML as plain math."""

import re
from collections.abc import Callable
from itertools import pairwise

from bs4 import Tag
from bs4.element import PageElement

from mathtag.formats.markup import notation
from mathtag.formats.markup.elements import Render, Rule, local_name, parts
from mathtag.formats.markup.notation import GAP

_WRAPPERS = ("mrow", "mstyle", "mpadded")


def _row(tag: Tag, render: Render) -> str:
    children = parts(tag)
    pieces = [render(child) for child in children]
    for index, (left, right) in enumerate(pairwise(children), start=1):
        if _is_one_number(left, right):
            pieces[index] = pieces[index].lstrip(GAP)
    return "".join(pieces)


def _is_one_number(left: PageElement, right: PageElement) -> bool:
    """Editors split a number where its style changes, and some split every number into its digits."""
    end, is_end_styled = _number_at(left, -1, _WRAPPERS)
    start, is_start_styled = _number_at(right, 0, (*_WRAPPERS, "msup", "msub"))
    return bool(end and start) and (is_end_styled or is_start_styled or len(end) == len(start) == 1)


def _number_at(node: PageElement, side: int, through: tuple[str, ...]) -> tuple[str, bool]:
    """The number at one side of an element, if there is one, and whether it has a style of its own."""
    is_styled = False
    while isinstance(node, Tag):
        is_styled = is_styled or any(re.match("math(?!size)|color|style|font", name) for name in node.attrs)
        if local_name(node) == "mn":
            return node.text.strip(), is_styled
        is_marked = local_name(node) == "munder" or node.get("notation") in ("box", "roundedbox", "circle", "bottom")
        if not ((is_marked or local_name(node) in through) and parts(node)):
            break
        is_styled = is_styled or is_marked
        node = parts(node)[0 if local_name(node) == "munder" else side]
    return "", False


def _operands(tag: Tag, render: Render) -> list[str]:
    return [render(child) for child in parts(tag)]


def _layout(spell: Callable[..., str], count: int) -> Rule:
    """The rule for an element with a fixed number of children. A malformed one still keeps them all."""

    def rule(tag: Tag, render: Render) -> str:
        operands = _operands(tag, render)
        return spell(*operands) if len(operands) == count else f" {' '.join(operands)} "

    return rule


def _fraction(tag: Tag, render: Render) -> str:
    has_no_bar = re.fullmatch(r"0+(?:\.0+)?[a-z]*", str(tag.get("linethickness")))
    return _layout("{}; {}".format if has_no_bar else notation.fraction, 2)(tag, render)


def _fenced(tag: Tag, render: Render) -> str:
    separator = str(tag.get("separators", ",")).strip()[:1]
    inside = f"{separator} ".join(_operands(tag, render)) if separator else _row(tag, render)
    return f"{tag.get('open', '(')}{inside}{tag.get('close', ')')}"


def _enclosed(tag: Tag, render: Render) -> str:
    return notation.enclosed(str(tag.get("notation", "longdiv")), _row(tag, render))


def _long_division(tag: Tag, render: Render) -> str:
    divisor, quotient, dividend, *steps = [*_operands(tag, render), "", "", ""]
    answer = f" = {quotient}" if quotient.strip(f"{GAP} \n") else ""
    return f" {divisor}{notation.long_division(dividend)}{answer} {' '.join(steps)}"


def _token(tag: Tag, render: Render) -> str:
    # An invisible times or comma is all that stands between two numbers.
    return re.sub("[\u2061-\u2064]", GAP, "".join(map(render, tag.children)))


def _stacked(tag: Tag, render: Render) -> str:
    return f" {' '.join(_operands(tag, render))} "


def table_row(tag: Tag, render: Render) -> str:
    return notation.table_row(_operands(tag, render))


RULES: dict[str, Rule] = {
    **dict.fromkeys(["mi", "mo", "mtext", "ms"], _token),
    **dict.fromkeys(["mstyle", "mpadded", "semantics", "merror", "mtd"], _row),
    **dict.fromkeys(["mstack", "msgroup", "mscarries", "mmultiscripts", "maction"], _stacked),
    **dict.fromkeys(["mtr", "mlabeledtr"], table_row),
    **dict.fromkeys(["mrow", "msrow"], lambda tag, render: GAP + _row(tag, render)),
    "math": lambda tag, render: notation.apart(_row(tag, render)),
    "mn": lambda tag, render: GAP + _token(tag, render).strip(),
    "mspace": lambda tag, render: f" {_token(tag, render)}",
    "mfenced": _fenced,
    "menclose": _enclosed,
    "mlongdiv": _long_division,
    "mfrac": _fraction,
    "msqrt": lambda tag, render: notation.root(_row(tag, render)),
    "mroot": _layout(notation.root, 2),
    "mover": _layout(notation.accented, 2),
    "munder": _layout(notation.underset, 2),
    "msup": _layout(notation.power, 2),
    "msub": _layout(lambda base, index: base + notation.subscript(index), 2),
    **dict.fromkeys(["msubsup", "munderover"], _layout(notation.scripted, 3)),
}
