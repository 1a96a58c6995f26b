"""Whether an answer states the same number as its reference. Text is matched against patterns, and never evaluated."""

import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from text_to_num import alpha2digit

from mathtag.tasks.answers.overlap import folded

# A longer text is an argument, and a number in it is seldom its point.
MAX_CHARACTERS = 200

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

# An answer that negates, bounds or offers a choice does not state its number.
_HEDGE = re.compile(
    r"[<>≤≥⩽⩾≦≧≠±∓]|!=|n't\b"
    r"|\b(?:not|no|never|neither|cannot|than|least|most|between|or|over|under|above|below|except)\b"
)
# Nor does one that still has something to compute.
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

_ORDINALS = ["third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh", "twelfth"]
_PARTS = {"half": 2, "halve": 2, "quarter": 4, "hundredth": 100, "thousandth": 1000}
_PARTS |= {name: size for size, name in enumerate(_ORDINALS, 3)}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9, "trillion": 10**12}

# `alpha2digit` would read "third" as a rank, so such words are hidden between two marks, as that many underscores.
_MARK = "\x01"
_PART = re.compile(rf"[ -]?\b({'|'.join(_PARTS)})(s?)\b")
_SCALED = re.compile(rf"(?<![\d./])(\d{{1,12}}(?:\.\d{{1,12}})?) ({'|'.join(_SCALES)})\b")
# "One" is no number in "the one on the left", "one of them" or "one element at a time". It is in "twenty one of them".
_ONE_AS_A_WORD = re.compile(
    rf"""\b(?:the|this|that|each|every|which|any|other)\ one\b(?!\ {_MARK})
    | (?<![\w-])(?<!ty\ )(?<!point\ )(?<!hundred\ )(?<!sand\ )(?<!\ and\ )(?<!negative\ )(?<!minus\ )
      one(?=\ of\b|\ another\b|(?:\ [a-z]+){{3}})(?!\ (?:and|is|point|out|{"|".join(_SCALES)})\b)""",
    re.VERBOSE,
)


class Quantity(NamedTuple):
    value: Fraction
    unit: str | None  # a measure, or whatever is counted
    variable: str | None = None


def numbers_equal(answer: str, references: Iterable[str]) -> bool | None:
    """True if the answer's number equals that of a reference, false if it differs from each, and None if unclear."""
    stated = _stated_quantity(answer)
    verdicts = {_compare(stated, wanted) for wanted in map(_stated_quantity, references) if stated and wanted}
    if True in verdicts:
        return True
    return False if verdicts == {False} else None


def _compare(first: Quantity, second: Quantity) -> bool | None:
    if first.variable and second.variable and first.variable != second.variable:
        return None
    units = {first.unit, second.unit}
    if len(units - {None}) == 2 and any(str(unit).partition("^")[0] in _MEASURES for unit in units):
        return None
    share, plain = (first, second) if first.unit == "%" else (second, first)
    if units == {"%", None} and share.value and 100 * share.value == plain.value:
        return None  # the question may have asked "what percent?"
    return first.value == second.value


def _stated_quantity(text: str) -> Quantity | None:
    """The single number that a cleaned text states. An equation states its result, unless it is only a step."""
    if len(text) > MAX_CHARACTERS or _HEDGE.search(folded(text)):
        return None
    *left_sides, result = [side.strip() for side in folded(text).split("=")]
    if len(left_sides) == 1 and re.fullmatch(r"[a-z]\.?", result):  # turn 4 = x around
        left_sides, result = [result[0]], left_sides[0]
    number = _only_number(result)
    if not number or not all(re.fullmatch(r"[a-z ,:']*|[^a-z,;]*", side) for side in left_sides):
        return None
    variable = re.search(r"\b[a-z]$", left_sides[0]) if left_sides else None
    return _quantity(number, variable[0] if variable else None)


def _only_number(written: str) -> re.Match[str] | None:
    """The match of `_NUMBER` in a text that has exactly one, outside any expression."""

    def power_in_words(unit: re.Match[str]) -> str:
        return f" {'square' if unit[3] == '2' else 'cubic'} {unit[1] or unit[2]}"

    text = _words_to_digits(_AREA_OR_VOLUME.sub(power_in_words, written))
    numbers = list(_NUMBER.finditer(text))
    if len(numbers) != 1 or _OPERATION.search(text):
        return None
    [number] = numbers
    before = text[: number.start()]
    # The number is part of an expression in x/4, f(4), -(4), 4 - x and x - 4.
    if re.search(r"[\w/]$|[a-z-]\($", before) or re.match(r"[/(]| ?- ?[a-z]\b", text[number.end() :]):
        return None
    return None if re.search(r"\b[a-z] ?- ?$", before + (number["minus"] or "")) else number


def _quantity(number: re.Match[str], variable: str | None) -> Quantity | None:
    word = (number["word"] or "").replace(" ", "").replace("tre", "ter")
    spellings = (word, word.removesuffix("s"), word.removesuffix("es"))
    measure = next((_UNITS.get(name, name) for name in spellings if name in _UNITS or name in _MEASURES), None)
    # 2x, 2m, 3rd and 1e6 are not 2, 2, 3 and 1.
    if word in ("x", "y", "z", "n") or (word.isalpha() and not number["gap"] and not (measure and len(word) > 1)):
        return None
    if number["below"] and not int(number["below"]):
        return None
    value = Fraction(number["decimal"] or f"{number['above']}/{number['below']}") + int(number["whole"] or 0)
    value = -value if number["minus"] else value
    if number["percent"]:
        return Quantity(value / 100, "%", variable)
    if number["currency"]:
        return Quantity(value, _UNITS.get(number["currency"], number["currency"]), variable)
    counted = None if _NO_UNIT.fullmatch(word) else spellings[1] or None
    return Quantity(value, measure + _POWERS.get(number["power"], "") if measure else counted, variable)


def _words_to_digits(text: str) -> str:
    """Turn "two and a half" into "2 and 1/2". The result is empty if a fraction cannot be read, as in "the third"."""
    if _MARK in text:
        return ""
    text = _SCALED.sub(lambda number: f"{Decimal(number[1]) * _SCALES[number[2]]:f}", text)
    text = _PART.sub(lambda part: f" {_MARK}{part[2]}{'_' * _PARTS[part[1]]}{_MARK}", text)
    text = alpha2digit(re.sub(r"(^|\bis )( ?point )", r"\1zero \2", _ONE_AS_A_WORD.sub(" ", text)), "en", 0)
    text = re.sub(rf"(?<![\d.])(\d+) {_MARK}s(_+){_MARK}", lambda part: f"{part[1]}/{len(part[2])}", text)
    text = re.sub(rf"(?<![\w.])(?:1|an?) {_MARK}(_+){_MARK}", lambda part: f"1/{len(part[1])}", text)
    text = re.sub(rf"(?<!\d) {_MARK}__{_MARK}(?! (?:the|as|its)\b)", " 1/2", text)
    return "" if _MARK in text else text
