"""Whether an answer states the same number as its reference. Text is matched against patterns, and never evaluated."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from mathtag.tasks.answers.number_words import in_digits
from mathtag.tasks.answers.overlap import folded

# A longer text argues, and its one number is seldom its point.
MOST_CHARACTERS = 200

_UNITS = {
    "mm": "millimeter", "cm": "centimeter", "m": "meter", "km": "kilometer", "in": "inch", "ft": "foot",
    "feet": "foot", "yd": "yard", "mi": "mile", "g": "gram", "kg": "kilogram", "lb": "pound", "oz": "ounce",
    "ml": "milliliter", "l": "liter", "sec": "second", "min": "minute", "h": "hour", "hr": "hour", "°": "degree",
    "$": "dollar", "¢": "cent", "€": "euro",
}  # fmt: skip
_MEASURES = {
    *_UNITS.values(), "day", "week", "month", "year", "cup", "pint", "quart", "gallon", "ton", "radian", "dime",
    "nickel", "am", "pm", "°c", "°f", "£", "%",
}  # fmt: skip
_POWERS = {"square": "^2", "sq": "^2", "cubic": "^3", "cu": "^3"}
_NO_UNIT = re.compile("is|and|so|because|as|was|are|i")

_HEDGE = re.compile(
    r"[<>≤≥⩽⩾≦≧≠±∓]|!=|n't\b"
    r"|\b(?:not|no|never|neither|cannot|than|least|most|between|or|over|under|above|below|except)\b"
)
_OPERATION = re.compile(
    r"[^\w\s.,;:!?'\"()/$£€¢%°~≈-]|π|\d!|\d ?\.\.\."
    r"|\b(?:plus|times|twice|double|divided|squared|cubed|root|sqrt|power|pi|sum|product|opposite|reciprocal|absolute"
    r"|log|ln|sin|cos|tan|remainder|repeating|dozens?|ones|tens|hundreds|thousands)\b"
)
_AREA_OR_VOLUME = re.compile(r"(?<=\d)(?: ?(mm|cm|km|in|ft|yd|units)| (m))\^([23])\b")
_DIGITS = r"\d{1,40}"
_NUMBER = re.compile(
    rf"""(?P<minus>-\ ?|\b(?:negative|neg|minus)\ )?(?:(?P<currency>[$£€])\ ?)?
    (?:
        (?:(?P<whole>{_DIGITS})\ (?:and\ )?)?
        \(?(?P<above>{_DIGITS})(?:\ ?/\ ?|\ out\ of\ )(?P<below>{_DIGITS})\)?(?:ths?|rds?)?
        | (?P<decimal>{_DIGITS}(?:\.{_DIGITS})?|\.{_DIGITS})
    )
    (?P<percent>\ ?%|\ per\ ?cent\b)?
    (?:(?P<gap>[ -])?(?:(?P<power>{"|".join(_POWERS)})\.?\ )?(?P<word>[a-z]+|°(?:\ ?[cf]\b)?|¢))?""",
    re.VERBOSE,
)


class Quantity(NamedTuple):
    value: Fraction
    unit: str | None
    """A measure, or whatever is counted."""
    variable: str | None = None


def numbers_equal(answer: str, references: Iterable[str]) -> bool | None:
    """True if it equals one reference's number, false if it differs from each one's, else None."""
    if not (given := stated(answer)):
        return None
    verdicts = [_verdict(given, wanted) for wanted in map(stated, references) if wanted]
    return True if True in verdicts else False if verdicts and None not in verdicts else None


def _verdict(one: Quantity, other: Quantity) -> bool | None:
    if one.variable and other.variable and one.variable != other.variable:
        return None
    units = {one.unit, other.unit}
    if len(units - {None}) == 2 and any(str(unit).partition("^")[0] in _MEASURES for unit in units):
        return None
    share, plain = (one, other) if one.unit == "%" else (other, one)
    if units == {"%", None} and share.value and 100 * share.value == plain.value:
        return None  # the question may have asked "what percent?"
    return one.value == other.value


def stated(text: str) -> Quantity | None:
    """The one number that a cleaned text states. Of an equation, its result, if that is no check or half a step."""
    if len(text) > MOST_CHARACTERS or _HEDGE.search(text := folded(text)):
        return None
    *before, last = [side.strip() for side in text.split("=")]
    if len(before) == 1 and re.fullmatch(r"[a-z]\.?", last):  # 4 = x
        before, last = [last[0]], before[0]
    if not all(re.fullmatch(r"[a-z ,:']*|[^a-z,;]*", side) for side in before):
        return None
    variable = re.search(r"\b[a-z]$", before[0]) if before else None
    found = _quantity_in(last)
    return found and found._replace(variable=variable[0] if variable else None)


def _quantity_in(written: str) -> Quantity | None:
    def spelled(unit: re.Match[str]) -> str:
        return f" {'square' if unit[3] == '2' else 'cubic'} {unit[1] or unit[2]}"

    text = in_digits(_AREA_OR_VOLUME.sub(spelled, written))
    if not text or _OPERATION.search(text) or len(numbers := list(_NUMBER.finditer(text))) != 1:
        return None
    [number] = numbers
    before, after = text[: number.start()], text[number.end() :]
    # As in x/4, f(4), -(4), x - 4 and 4 - x.
    if re.search(r"[\w/]$|[a-z-]\($", before) or re.match(r"[/(]| ?- ?[a-z]\b", after):
        return None
    return None if re.search(r"\b[a-z] ?- ?$", before + (number["minus"] or "")) else _quantity(number)


def _quantity(number: re.Match[str]) -> Quantity | None:
    word = (number["word"] or "").replace(" ", "").replace("tre", "ter")
    spellings = (word, word.removesuffix("s"), word.removesuffix("es"))
    measure = next((_UNITS.get(one, one) for one in spellings if one in _UNITS or one in _MEASURES), None)
    # 2x, 2m, 3rd and 1e6 are not 2, 2, 3 and 1.
    if word in ("x", "y", "z", "n") or (word.isalpha() and not number["gap"] and not (measure and len(word) > 1)):
        return None
    if number["below"] and not int(number["below"]):
        return None
    value = Fraction(number["decimal"] or f"{number['above']}/{number['below']}") + int(number["whole"] or 0)
    value = -value if number["minus"] else value
    if number["percent"]:
        return Quantity(value / 100, "%")
    if currency := number["currency"]:
        return Quantity(value, _UNITS.get(currency, currency))
    counted = None if _NO_UNIT.fullmatch(word) else spellings[1] or None
    return Quantity(value, measure + _POWERS.get(number["power"], "") if measure else counted)
