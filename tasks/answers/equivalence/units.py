"""Reading units, and converting them with Pint. Pint sees only the names in this file, never a student's text."""

import re
from collections import Counter
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from sympy import Expr, Rational, pi

from mathtag.tasks.answers.equivalence.values import Unit

# By Pint's name, its other spellings. A spelling of two letters or more may also end in "s".
_SPELLINGS = {
    "millimeter": "mm", "centimeter": "cm", "decimeter": "dm", "meter": "m mtr", "kilometer": "km",
    "inch": 'in inches "', "foot": "ft feet '", "yard": "yd", "mile": "mi", "acre": "", "hectare": "ha",
    "milligram": "mg", "gram": "g gm gramme", "kilogram": "kg kilo", "tonne": "", "ounce": "oz", "pound": "lb",
    "ton": "", "milliliter": "ml cc", "centiliter": "cl", "deciliter": "dl", "liter": "l ltr", "kiloliter": "kl",
    "teaspoon": "tsp", "tablespoon": "tbsp", "fluid_ounce": "floz", "cup": "", "pint": "pt", "quart": "qt",
    "gallon": "gal", "millisecond": "ms", "second": "s sec", "minute": "min", "hour": "h hr", "day": "", "week": "wk",
    "month": "mo", "year": "yr", "decade": "", "century": "centuries", "degree": "° deg", "radian": "rad",
    "degC": "°c celsius centigrade", "degF": "°f fahrenheit", "kelvin": "",
    "dollar": "$ usd buck", "cent": "¢", "penny": "pennies", "nickel": "", "dime": "", "euro": "€ eur",
    "sterling": "£ gbp", "pence": "", "rupee": "₹ rs", "yen": "¥", "percent": "%", "unit": "",
}  # fmt: skip
_DEFINITIONS = (
    *("dollar = [dollars]", "cent = dollar / 100", "penny = cent", "nickel = 5 * cent", "dime = 10 * cent"),
    *("euro = [euros]", "sterling = [sterling]", "pence = sterling / 100", "rupee = [rupees]", "yen = [yen]"),
    *("unit = [units]", "school_acre = 43560 * foot ** 2", "ten_years = 10 * year"),
)
# Pint's acre is the surveyors', and its decade is a ratio of ten.
_PINT_NAMES = {"acre": "school_acre", "decade": "ten_years"}
_NAMES = {spelling: name for name, others in _SPELLINGS.items() for spelling in (name.lower(), *others.split())}
_NAMES = {f"{spelling}s": name for spelling, name in _NAMES.items() if len(spelling) > 1} | _NAMES
_NAMES |= {spelling.replace("ter", "tre"): name for spelling, name in _NAMES.items() if spelling.count("ter") == 1}

CURRENCY_SIGN = r"[$€£₹¥]|(?:rs|usd)\b"
MONEY = {"dollar", "cent", "euro", "sterling", "pence", "rupee", "yen"}
CALENDAR = {"month", "year", "decade", "century"}  # which have no fixed number of days
TEMPERATURES = {"degC", "degF", "kelvin"}
# Units between which a student may have converted without saying so.
_FAMILIES = [
    "mm, cm, m, km", "inch, foot, yard", "g, kg", "ounce, pound", "ml, l", "cup, pint, quart, gallon", "s, min, h",
    "h, day", "day, week", "month, year", "dollar, cent", "degree, radian", "km/h, m/s", "cm^2, m^2", "cm^3, l, m^3",
]  # fmt: skip
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^mph\b", "mi/h"),
        (r"^(?:kph|kmph|kmh)\b", "km/h"),
        (r"^mpg\b", "mi/gal"),
        (r"^fps\b", "ft/s"),
        (r"^(?:°|deg(?:rees?)?) ?(?:(c)(?:elsius|entigrade)?|(f)(?:ahrenheit)?)\b", r"°\1\2"),
        (r"\b(?:fl|fluid) (?:oz|ounces?)\b", "floz"),
        (r"\bmetric tons?\b", "tonne"),
        (r"\b(?:square|sq) ?([a-z]+)", r"\1^2"),
        (r"\b(?:cubic|cu) ([a-z]+)", r"\1^3"),
        (r"^(mm|cm|km|m|in|ft|yd|units?) ?([23])(?=$|/)", r"\1^\2"),
        (r"(?:^| )(?:per|(?:for |in )?(?:each|every|an?)) (?=[a-z])", "/"),
        (r" ?([/^]) ?", r"\1"),
    )
]
_FACTOR = re.compile(r"""(/|[ *]?)(°[cf]\b|[a-z]+|[°"'%$€£₹¥¢])(?:\^\(?(-?[123])\)?(?!\d))?""")
_IN_AS_A_WORD = re.compile(r"in (?!(?:long|wide|tall|high|deep|and|by|per)\b)[a-z]")


def is_unit(word: str) -> bool:
    return word in _NAMES


def read_unit(text: str) -> tuple[Unit, str]:
    """The unit that a text starts with, and the other words. The "pages" of "pages a day" is one of those."""
    if not text or (_IN_AS_A_WORD.match(text) and not re.match("in an? ", text)):
        return (), text
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    powers: Counter[str] = Counter()
    counted = []
    position = 0
    for factor in _FACTOR.finditer(text):
        if factor.start() != position:
            break
        joint, word, power = factor.groups()
        if word in _NAMES and (joint == "/" or not position or (power or "").startswith("-")):
            powers[_NAMES[word]] += int(power or 1) * (-1 if joint == "/" else 1)
        elif len(word) > 2 and not power and (joint == "/" or text[factor.end() :].startswith("/")):
            counted.append(word)
        else:
            break
        position = factor.end()
    return tuple(sorted(powers.items())), " ".join([*counted, text[position:].replace("/", " per ")]).strip()


def spell(unit: Unit) -> str:
    """The unit's usual abbreviation."""

    def factor(name: str, power: int) -> str:
        short = next(iter(_SPELLINGS[name].split()), name) if name not in (*MONEY, "penny", "century") else name
        return short if abs(power) == 1 else f"{short}^{abs(power)}"

    above = " ".join(factor(name, power) for name, power in unit if power > 0)
    return "/".join([above or "1", *(factor(name, power) for name, power in unit if power < 0)])


def convert(value: Expr, unit: Unit, target: Unit) -> Expr | None:
    """The value in the target unit. None if the two measure different things."""
    line = _conversion(unit, target)
    return None if line is None else value * line[0] + line[1]


@lru_cache(maxsize=1024)
def relatives(unit: Unit) -> list[Unit]:
    """The other units that school problems use for the same thing."""
    families = [[read_unit(name)[0] for name in family.split(", ")] for family in _FAMILIES]
    return [other for family in families if unit in family for other in family if other != unit]


@lru_cache(maxsize=1024)
def _conversion(unit: Unit, target: Unit) -> tuple[Expr, Expr] | None:
    """A factor and an offset."""
    if unit == target:
        return Rational(1), Rational(0)
    names = {name for name, _ in (*unit, *target)}
    if names & {"degree", "radian", "percent"}:  # Pint takes all three for plain numbers, and rounds π
        is_angle = {unit, target} == {(("degree", 1),), (("radian", 1),)}
        return (pi / 180 if "degree" in dict(unit) else 180 / pi, Rational(0)) if is_angle else None
    if names & TEMPERATURES and not all(len(side) == 1 and side[0][1] == 1 for side in (unit, target)):
        return None
    source, goal = _in_pint(unit), _in_pint(target)
    if source.dimensionality != goal.dimensionality:
        return None
    zero, one = (Fraction(_registry().convert(Fraction(number), source, goal)) for number in (0, 1))
    return Rational(*(one - zero).as_integer_ratio()), Rational(*zero.as_integer_ratio())


def _in_pint(unit: Unit) -> Any:
    registry = _registry()
    powers = {registry.get_name(_PINT_NAMES.get(name, name)): power for name, power in unit if power}
    return registry.Unit(registry.UnitsContainer(powers))


@cache
def _registry() -> Any:
    import pint  # noqa: PLC0415 - it takes a second, and most answers need no conversion

    registry: Any = pint.UnitRegistry(non_int_type=Fraction)
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry
