"""Whether an answer states the same number as its reference. Text is matched against patterns, and never evaluated."""

import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from text_to_num import alpha2digit

from mathtag.tasks.answers.overlap import without_commas

# A longer text argues, and its one number is seldom its point.
MOST_CHARACTERS = 200

_PARTS = {"half": 2, "halve": 2, "quarter": 4, "hundredth": 100, "thousandth": 1000} | {
    name: size
    for size, name in enumerate(
        ["third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh", "twelfth"], 3
    )
}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_UNITS = {
    "mm": "millimeter", "cm": "centimeter", "m": "meter", "km": "kilometer", "in": "inch", "ft": "foot",
    "feet": "foot", "yd": "yard", "mi": "mile", "g": "gram", "kg": "kilogram", "lb": "pound", "oz": "ounce",
    "ml": "milliliter", "l": "liter", "sec": "second", "min": "minute", "h": "hour", "hr": "hour", "°": "degree",
    "$": "dollar", "¢": "cent",
}  # fmt: skip
_MEASURES = {*_UNITS.values(), "day", "week", "month", "year", "cup", "pint", "quart", "gallon", "ton", "radian"}

# Between two such marks stands the size of a part that was spelled out, which `alpha2digit` would take for a rank.
_MARK = "\x01"
_PART = re.compile(rf"[ -]?\b({'|'.join(_PARTS)})(s?)\b")
_ONE_AS_PRONOUN = re.compile(r"\b(?:the|this|that|each|every|which|any|other) one\b(?![ -]\x01)|\bone (?:of|another)\b")
# As in "one element at a time": in a long sentence, the word is no result.
_ONE_IN_PROSE = re.compile(r"(?<![\w-])one(?= [a-z]+ [a-z]+ [a-z]+)(?! (?:and|hundred|thousand|million|point|out)\b)")
_HEDGE = re.compile(
    r"[<>≤≥≠±]|!=|n't\b|\b(?:not|no|never|neither|cannot|than|least|most|between|or|over|under|above|below|except)\b"
)
_OPERATION = re.compile(
    r"[+×÷*^√π∞|]|\d!|\b(?:plus|times|twice|double|divided|squared|cubed|root|sqrt|power|pi|sum|product|log|ln"
    r"|sin|cos|tan|remainder|repeating|dozens?|ones|tens|hundreds|thousands)\b|\d ?\.\.\."
)
_AREA_OR_VOLUME = re.compile(r"(\d ?(?:mm|cm|km|in|ft|yd|units)|\d m)\^[23]\b")
_SCALED = re.compile(rf"(?<![\d./])(\d{{1,12}}(?:\.\d{{1,12}})?) ({'|'.join(_SCALES)})\b")
_DIGITS = r"\d{1,40}"
_NUMBER = re.compile(
    rf"""(?P<minus>-\ ?|\b(?:negative|minus)\ )?(?P<dollars>\$\ ?)?
    (?:
        (?:(?P<whole>{_DIGITS})\ (?:and\ )?)?
        \(?(?P<above>{_DIGITS})(?:\ ?/\ ?|\ out\ of\ )(?P<below>{_DIGITS})\)?(?:ths?|rds?)?
        | (?P<decimal>{_DIGITS}(?:\.{_DIGITS})?|\.{_DIGITS})
    )
    (?P<percent>\ ?%|\ per\ ?cent\b)?
    (?:[ -]?(?P<word>[a-z]+|[°¢]))?""",
    re.VERBOSE,
)


class Quantity(NamedTuple):
    value: Fraction
    unit: str | None


def numbers_equal(answer: str, references: Iterable[str]) -> bool | None:
    """True if it equals one reference's number, false if it differs from each one's, else None."""
    if not (given := stated(answer)):
        return None
    verdicts = [_verdict(given, wanted) for wanted in map(stated, references) if wanted]
    return True if True in verdicts else False if verdicts and None not in verdicts else None


def _verdict(one: Quantity, other: Quantity) -> bool | None:
    if "%" in (one.unit, other.unit) and one.unit != other.unit:
        share, plain = (one, other) if one.unit == "%" else (other, one)
        # The question may have asked "what percent?"
        return None if plain.unit or (share.value and 100 * share.value == plain.value) else one.value == other.value
    if one.unit and other.unit and one.unit != other.unit:
        return None
    return one.value == other.value


def stated(text: str) -> Quantity | None:
    """The one number that a cleaned text states. Of an equation, what follows its last equals sign."""
    text = without_commas(text.casefold().replace("−", "-"))
    if len(text) > MOST_CHARACTERS or _MARK in text or _HEDGE.search(text):
        return None
    *before, last = _AREA_OR_VOLUME.sub(r"\1", text).split("=")
    if len(before) > 1 and re.search(r"[,;]|\band\b", text):  # several unknowns
        return None
    found = _quantities(last)
    if not found and before and re.fullmatch(r" ?[a-z]\.?", last):  # 4 = x
        found = _quantities(before[-1])
    return found[0] if found and len(set(found)) == 1 else None


def _quantities(text: str) -> list[Quantity]:
    """Empty if one of them cannot be read."""
    if _OPERATION.search(text := _in_digits(text)) or _MARK in text:
        return []
    found = []
    for number in _NUMBER.finditer(text):
        before, after = text[: number.start()], text[number.end() :]
        joined = re.search(r"[\w/]$|\d[:,.]$|[a-z][(-]$", before) or re.match(r"[\d/(]|[.:]\d| ?- ?[a-z]\b", after)
        if joined or re.search(r"\b[a-z] ?- ?$", before + (number["minus"] or "")) or not (one := _quantity(number)):
            return []
        found.append(one)
    return found if len(found) == 1 or not re.search(r"-|minus", text) else []


def _quantity(number: re.Match[str]) -> Quantity | None:
    word = number["word"] or ""
    spellings = (word, word.removesuffix("s"), word.removesuffix("es"))
    unit = next((_UNITS.get(one, one) for one in spellings if one in _UNITS or one in _MEASURES), None)
    attached = word and not re.search(r"[ -]$", number.string[: number.start("word")])
    # 2x, 3rd and 1e6 are not 2, 3 and 1.
    if (attached and not (unit and (len(word) > 1 or word in "°¢"))) or word in ("x", "y", "z", "n"):
        return None
    if number["below"] and not int(number["below"]):
        return None
    value = Fraction(number["decimal"] or f"{number['above']}/{number['below']}") + int(number["whole"] or 0)
    value *= -1 if number["minus"] else 1
    return Quantity(value / 100, "%") if number["percent"] else Quantity(value, "dollar" if number["dollars"] else unit)


def _in_digits(text: str) -> str:
    """Turns "two and a half" into "2 and 1/2". A part that cannot be read, as in "the third", keeps its marks."""
    text = _SCALED.sub(lambda number: f"{Decimal(number[1]) * _SCALES[number[2]]:f}", text)
    text = _PART.sub(lambda part: f" {_MARK}{part[2]}{'_' * _PARTS[part[1]]}{_MARK}", text)
    text = alpha2digit(_ONE_IN_PROSE.sub(" ", _ONE_AS_PRONOUN.sub(" ", text)), "en", 0)
    text = re.sub(rf"(?<![\d.])(\d+) {_MARK}s(_+){_MARK}", lambda part: f"{part[1]}/{len(part[2])}", text)
    text = re.sub(rf"(?<![\w.])(?:1|an?) {_MARK}(_+){_MARK}", lambda part: f"1/{len(part[1])}", text)
    return re.sub(rf"(?<!\d) {_MARK}__{_MARK}(?! (?:the|as|its)\b)", " 1/2", text)
