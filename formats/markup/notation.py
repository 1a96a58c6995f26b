"""Plain-text math, spelled the same whether it came as HTML, MathML, LaTeX or Unicode."""

import re
import unicodedata

# Stands beside a fraction or a script until its neighbors are known. It becomes a space between things that
# would otherwise run together, as the 2 and the 1/3 of a mixed number would, and vanishes elsewhere.
GAP = "\ue000"
BLANK = "___"
FORMULA = "[formula]"

_ATOM = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|\w|\([^()]*\)|sqrt\([^()]*\)|[#?□]")
_NEEDED_GAP = re.compile(f"(?<=[\\w)÷]){GAP}+(?=[\\w(÷])")
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿˣⁱ⁽⁾"
_LOWERED = "₀₁₂₃₄₅₆₇₈₉₊₋ₙₓ₍₎"
_UNICODE_MATH = re.compile(
    f"(?P<top>[{_RAISED}]{{1,9}})[⁄/](?P<bottom>[{_LOWERED}]+)"
    f"|(?P<raised>[{_RAISED}]+)|(?P<lowered>[{_LOWERED}]+)|(?P<vulgar>[¼-¾⅐-⅞])"
)
_LOOKALIKES = {"−": "-", "⁄": "/", "∕": "/", "⋅": "·", "∙": "·"}
_HAS_UNICODE_MATH = re.compile(f"[{_RAISED}{_LOWERED}¼-¾⅐-⅞]")


def grouped(text: str) -> str:
    text = close_gaps(text).strip()
    return text if _ATOM.fullmatch(text) else f"({text})"


def fraction(top: str, bottom: str) -> str:
    return f"{GAP}{grouped(top)}/{grouped(bottom)}{GAP}"


def superscript(text: str) -> str:
    bare = text.replace(GAP, "").strip()
    if bare in ("∘", "°", "º"):
        return "°"
    if not bare.strip("′' ") or bare in ("st", "nd", "rd", "th", "®", "™"):
        return bare.replace("′", "'").replace(" ", "")
    return f"^{grouped(text)}{GAP}"


def power(base: str, exponent: str) -> str:
    compound = re.search(r"\w\s*[-+−/×·]", close_gaps(base)) and not close_gaps(base).rstrip().endswith(")")
    return (GAP + grouped(base) if compound else base) + superscript(exponent)


def overlined(text: str) -> str:
    """A bar over digits makes a decimal repeat. Over letters it only names a segment."""
    digits = close_gaps(text).strip()
    return f"{digits * 3}..." if digits.isdecimal() else f"{GAP}{text}{GAP}"


def marked(text: str) -> str:
    """Spell a box or an underline. An empty one is a blank to fill in."""
    return text if close_gaps(text).strip() else f" {BLANK} "


def subscript(text: str) -> str:
    return f"_{grouped(text)}{GAP}" if text.strip() else ""


def root(radicand: str, index: str = "") -> str:
    radicand = close_gaps(radicand).strip()
    return f"{GAP}root({index.strip()}, {radicand}){GAP}" if index.strip() else f"{GAP}sqrt({radicand}){GAP}"


def close_gaps(text: str) -> str:
    return _NEEDED_GAP.sub(" ", text).replace(GAP, "") if GAP in text else text


def spell_unicode(text: str) -> str:
    """Write `4²` as `4^2` and `1½` as `1 1/2`. NFKC on the whole text would give 42 and 11/2."""
    text = _UNICODE_MATH.sub(_spell, text) if _HAS_UNICODE_MATH.search(text) else text
    for lookalike, plain in _LOOKALIKES.items():  # many times as fast as `translate`
        text = text.replace(lookalike, plain)
    return text


def _spell(match: re.Match[str]) -> str:
    plain = unicodedata.normalize("NFKC", match[0]).replace("⁄", "/")
    if match["raised"]:
        return superscript(plain)
    if match["lowered"]:
        return subscript(plain)
    return fraction(*plain.split("/"))
