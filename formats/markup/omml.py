"""Word's equations (Office Math Markup Language) as plain math."""

from collections.abc import Callable

from bs4 import Tag

from mathtag.formats.markup import notation
from mathtag.formats.markup.elements import Render, Rule, nearest, parts


def _children(tag: Tag, name: str) -> list[Tag]:
    """Pasted from Word, an element's children may be wrapped in HTML's spans."""
    return [child for child in nearest(tag, lambda child: child.name.startswith("m:")) if child.name == f"m:{name}"]


def _setting(tag: Tag, name: str, default: str) -> str:
    found = [setting for group in _children(tag, f"{tag.name[2:]}pr") for setting in _children(group, name)]
    return str(found[0].get("m:val", default)) if found else default


def _each(tag: Tag, name: str, render: Render) -> list[str]:
    return [render(child) for child in _children(tag, name)]


def _layout(spell: Callable[..., str], names: str, **settings: str) -> Rule:
    """The rule that spells an element from its named children, and then from its settings."""

    def rule(tag: Tag, render: Render) -> str:
        operands = [" ".join(_each(tag, name, render)) for name in names.split()]
        return spell(*operands, *(_setting(tag, name, default) for name, default in settings.items()))

    return rule


def _delimited(tag: Tag, render: Render) -> str:
    inside = _setting(tag, "sepchr", "|").join(_each(tag, "e", render))
    return (_setting(tag, "begchr", "(") or " ") + inside + (_setting(tag, "endchr", ")") or " ")


def _row(tag: Tag, render: Render) -> str:
    return "".join(map(render, parts(tag)))


def _fraction(top: str, bottom: str, kind: str) -> str:
    return notation.apart(f"{top}; {bottom}") if kind == "noBar" else notation.fraction(top, bottom)


RULES: dict[str, Rule] = {
    **dict.fromkeys(["m:e", "m:num", "m:den", "m:sup", "m:sub", "m:deg", "m:lim", "m:fname", "m:box"], _row),
    **dict.fromkeys(["m:rpr", "w:rpr", "m:ctrlpr", "m:argpr", "m:boxpr"], lambda tag, render: ""),
    "m:r": lambda tag, render: "".join(map(render, parts(tag) if tag.find("m:t") else tag.children)),
    "m:omath": lambda tag, render: notation.apart(_row(tag, render)),
    "m:f": _layout(_fraction, "num den", type="bar"),
    "m:ssup": _layout(notation.power, "e sup"),
    "m:ssub": _layout(notation.scripted, "e sub sup"),
    "m:ssubsup": _layout(notation.scripted, "e sub sup"),
    "m:spre": _layout(lambda base, low, high: notation.scripted(" ", low, high) + base, "e sub sup"),
    "m:rad": _layout(notation.root, "e deg"),
    "m:bar": _layout(lambda base, side: notation.overlined(base) if side == "top" else base, "e", pos="top"),
    "m:acc": _layout(notation.accented, "e", chr=""),
    "m:borderbox": _layout(notation.marked, "e"),
    "m:func": _layout(notation.apart, "fname e"),
    "m:limlow": _layout(notation.underset, "e lim"),
    "m:limupp": _layout(notation.accented, "e lim"),
    "m:nary": _layout(lambda low, high, e, sign: f"{notation.scripted(sign, low, high)} {e}", "sub sup e", chr="∫"),
    "m:d": _delimited,
    "m:eqarr": lambda tag, render: f" {'; '.join(_each(tag, 'e', render)).replace('&', '')} ",
    "m:mr": lambda tag, render: notation.table_row(_each(tag, "e", render)),
}
