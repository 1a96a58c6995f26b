"""AsciiMath, which is nearly plain math already."""

import re
from collections.abc import Callable

from mathtag.formats.markup import notation

_SIGNS = dict(
    sign.split(" ")
    for sign in (
        *("xx ×", "times ×", "-: ÷", "div ÷", "divide ÷", "cdot ·", "// /", "+- ±", "pm ±", "<= ≤", "le ≤", ">= ≥"),
        *("ge ≥", "lt <", "gt >", "!= ≠", "ne ≠", "~~ ≈", "~= ≅", "^@ °", "^circ °", "/_\\ △", "/_ ∠", "_|_ ⊥"),
        *("-> →", "oo ∞", "pi π", "theta θ", "alpha α", "beta β", "Delta Δ", "square □"),
    )
)
_SIGN = re.compile(
    "|".join(
        rf"(?<![a-zA-Z\\]){sign}(?![a-zA-Z])" if sign.isalpha() else re.escape(sign)
        for sign in sorted(_SIGNS, key=len, reverse=True)
    )
)
_ARGUMENT = r" ?(\((?:[^()]|\([^()]*+\))*+\)|\{[^{}]*+\}|\d++(?:\.\d++)?|[a-zA-Z](?![a-zA-Z]))"
_LAYOUTS: dict[str, Callable[..., str]] = {
    f"frac{_ARGUMENT * 2}": notation.fraction,
    f"root{_ARGUMENT * 2}": lambda index, radicand: notation.root(radicand, index),
    f"sqrt{_ARGUMENT}": notation.root,
    f"(?:bar|overline){_ARGUMENT}": notation.overlined,
    f"dot{_ARGUMENT}": lambda digit: notation.accented(digit, notation.DOT),
    f"abs{_ARGUMENT}": "|{}|".format,
    f"text(?=[({{]){_ARGUMENT}": notation.apart,
}


def spell(formula: str) -> str:
    formula = re.sub(r'"([^"]*+)"', notation.apart(r"\1"), formula)
    for pattern, layout in _LAYOUTS.items():
        pieces, start = [], 0
        for match in re.finditer(rf"(?<![a-zA-Z\\]){pattern}", formula):
            arguments = [text[1:-1] if text[0] in "({" else text for text in match.groups()]
            pieces += [formula[start : match.start()], layout(*arguments)]
            start = match.end()
        formula = "".join([*pieces, formula[start:]])
    return notation.apart(_SIGN.sub(lambda sign: _SIGNS[sign[0]], formula))
