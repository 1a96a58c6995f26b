"""Plain-text math, spelled the same whether it came as HTML, MathML, LaTeX or Unicode."""

import re
import unicodedata

# Stands beside a fraction or a script until its neighbors are known. It becomes a space between things that
# would otherwise run together, as the 2 and the 1/3 of a mixed number would, and vanishes elsewhere.
GAP = "\ue000"
BLANK = "___"
FORMULA = "[formula]"

# A digit keeps its bar or dot as a combining mark, until it is known whether a decimal point comes before it.
BAR, DOT = "\u0305", "\u0307"
_ACCENTS = dict.fromkeys("¯‾―–−ˉ_-\u0304\u0305", BAR) | dict.fromkeys("˙.·⋅•∙\u0307", DOT)
_MARK = f"[\u0304{BAR}{DOT}]"
_REPEATING = re.compile(rf"(?<=[.,])((?:\d(?!{_MARK})|{GAP})*+) ?(\d{_MARK}(?:[\d{GAP}]*+(?<=\d){_MARK})*+)")
_BARRED = re.compile(rf"(?:\d{BAR})++")
_STRUCK_OUT = re.compile("(?:\\d\u0336)++")
_NUMBER = r"\d++(?:[.,]\d++)*+|\.\d++"
_LONG_DIVISION = re.compile(rf"(?<![\w.,^/])({_NUMBER})[ {GAP}]*+⟌ ?({_NUMBER})(?![\w^])")
_MATH_ALPHABET = re.compile("[\U0001d400-\U0001d7ffℎ]+")

_ATOM = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|\w|\([^()]*\)|sqrt\([^()]*\)|[#?□]")
_NEEDED_GAP = re.compile(f"{GAP}(?<=[\\w)÷]{GAP}){GAP}*(?=[\\w(÷\\\\])")  # led by the gap, for speed
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿˣⁱ⁽⁾"
_LOWERED = "₀₁₂₃₄₅₆₇₈₉₊₋ₙₓ₍₎"
_UNICODE_MATH = re.compile(
    f"(?P<top>[{_RAISED}]{{1,9}})[⁄/](?P<bottom>[{_LOWERED}]+)"
    f"|(?P<raised>[{_RAISED}]+)|(?P<lowered>[{_LOWERED}]+)|(?P<vulgar>[¼-¾⅐-⅞])"
)
_LOOKALIKES = {"−": "-", "⁄": "/", "∕": "/", "⋅": "·", "∙": "·"}
_HAS_UNICODE_MATH = re.compile(f"[{_RAISED}{_LOWERED}¼-¾⅐-⅞]")


def apart(*parts: str) -> str:
    return GAP.join(["", *parts, ""])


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
    """A bar over digits makes a decimal repeat, and one after `)` is long division. Over letters it names a segment."""
    bare = close_gaps(text).strip()
    if bare.startswith(")"):
        return long_division(bare[1:])
    return BAR.join([*bare, ""]) if bare.isdecimal() else apart(text)


def accented(base: str, accent: str) -> str:
    mark = _ACCENTS.get(close_gaps(accent).strip())
    if mark == DOT:
        return DOT.join([*close_gaps(base).strip(), ""])
    return overlined(base) if mark else f"{base}{GAP}{accent}{GAP}"


def overset(above: str, base: str) -> str:
    """A dot or a bar above a digit, or something else, such as a carried digit."""
    return accented(base, above) if above.strip() in _ACCENTS else apart(above, base)


def underset(base: str, below: str) -> str:
    is_line = _ACCENTS.get(close_gaps(below).strip()) == BAR or below.strip() in ("\u0332", "⏟")
    return marked(base) if is_line else apart(base, below)


def enclosed(shape: str, text: str) -> str:
    """Spell what is drawn around a text, by its name in MathML."""
    if "longdiv" in shape:
        return long_division(text)
    if "strike" in shape:
        return apart(text)
    if shape == "radical":
        return root(text)
    return overlined(text) if shape == "top" else marked(text)


def long_division(dividend: str) -> str:
    """The bracket and what is under it. The divisor is whatever comes before."""
    return f"⟌{grouped(dividend)}{GAP}"


def table_row(cells: list[str]) -> str:
    cells = [cell.strip() for cell in cells]
    return f"\n{' | '.join(cells)};\n" if any(cells) else "\n"


def scripted(base: str, low: str, high: str) -> str:
    return base + subscript(low) + superscript(high)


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
    text = _MATH_ALPHABET.sub(lambda letters: unicodedata.normalize("NFKC", letters[0]), text)
    if re.search(_MARK, text):
        text = _BARRED.sub(lambda digits: apart(digits[0].replace(BAR, "")), _REPEATING.sub(_repeated, text))
    text = _STRUCK_OUT.sub(lambda digits: apart(digits[0][::2]), text) if "\u0336" in text else text
    text = _LONG_DIVISION.sub(r"\2 ÷ \1", text) if "⟌" in text else text
    text = _UNICODE_MATH.sub(_spell, text) if _HAS_UNICODE_MATH.search(text) else text
    for lookalike, plain in _LOOKALIKES.items():  # many times as fast as `translate`
        text = text.replace(lookalike, plain)
    return text


def _repeated(match: re.Match[str]) -> str:
    fixed, block = (re.sub(r"\D", "", digits) for digits in match.groups())
    return f"{fixed}{block * 3}..."


def _spell(match: re.Match[str]) -> str:
    plain = unicodedata.normalize("NFKC", match[0]).replace("⁄", "/")
    if match["raised"]:
        return superscript(plain)
    if match["lowered"]:
        return subscript(plain)
    return fraction(*plain.split("/"))
