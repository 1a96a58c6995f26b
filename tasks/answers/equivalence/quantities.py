"""Reading a number with its unit and the words that follow it, and comparing two of them."""

import re
from contextlib import suppress
from dataclasses import replace

from sympy import Expr, Rational, pi

from mathtag.tasks.answers.equivalence import units
from mathtag.tasks.answers.equivalence.expressions import FUNCTION_NAMES, SHORT_WORDS, parse
from mathtag.tasks.answers.equivalence.numbers import ANOTHER_NUMBER, compare_numbers
from mathtag.tasks.answers.equivalence.sampling import is_same_number
from mathtag.tasks.answers.equivalence.values import Quantity, Unit, Unreadable, Verdict
from mathtag.tasks.answers.equivalence.words import Direction, differ_in_subject, directions, is_unsafe

PERCENT: Unit = (("percent", 1),)
LACKS_PERCENT_SIGN = "the same number, without the percent sign"
_DEGREE: Unit = (("degree", 1),)
_NUMBER = re.compile(rf"(?:[-+*/÷^\d.()\[\]{{}}|π _]|{'|'.join(FUNCTION_NAMES)}|(?<=\d),(?= )|[ei](?![a-z']))+")
_CURRENCY = re.compile(rf"(-?) ?({units.CURRENCY_SIGN}) ?(.*)")
# The next part of 5 ft 2 in, or of 2 hours and 30 minutes.
_NEXT_PART = re.compile(r"(?<=[a-z'\"])(?:,? and |, |-| ?)(?=\d)")
_LATE_UNIT = re.compile(r"^(more|fewer|less|extra|whole|full|total) (.+)")


def read_quantity(text: str) -> Quantity:
    with suppress(Unreadable):
        return _read_single(text)
    return _read_compound(text)


def _read_single(text: str) -> Quantity:
    currency = _CURRENCY.fullmatch(text)
    text = currency[1] + currency[3] if currency else text
    number = _NUMBER.match(text)
    if not number or re.match(r"[ei] [a-z]", text):  # "I forgot" is no imaginary number
        raise Unreadable
    written = number[0].rstrip(" /")
    after = text[len(written) :]
    tail = after.strip()
    late = _LATE_UNIT.match(tail)
    unit, rest = units.read_unit(late[2] if late else tail)
    words = (*([late[1]] if late else []), *rest.replace(",", " ").split())
    if not all(re.fullmatch(r"[a-z]{2,}(?:['-][a-z]+)*|[ai]", word) for word in words) or is_unsafe(words):
        raise Unreadable
    if any(units.is_unit(word) and word != "in" for word in words):
        raise Unreadable
    # 2xy and 3 ab are terms, not two xys.
    if words and not unit and not (after[0] == " " and (len(words[0]) > 3 or words[0] in SHORT_WORDS)):
        raise Unreadable
    if currency:
        unit = tuple(sorted({*unit, *units.read_unit(currency[2])[0]}))
        if sum(power > 0 for _, power in unit) > 1:
            raise Unreadable
    value = parse(written)
    if value.free_symbols:
        raise Unreadable
    is_like_term = not currency and re.fullmatch(r" ?[a-z](?:\^\d)?", after)
    if not is_like_term:
        return Quantity(value, written, unit, words)
    return Quantity(value, written, unit, words, parse(text), is_spaced=after.startswith(" "))


def _read_compound(text: str) -> Quantity:
    """A sum of ever smaller units, in the smallest of them."""
    texts = _NEXT_PART.split(text)
    if not 2 <= len(texts) <= 4:
        raise Unreadable
    if texts[0].endswith("'") and texts[-1].isdecimal():  # 5'2
        texts[-1] += '"'
    first, *others = map(_read_single, texts)
    total = replace(first, value=abs(first.value))
    for part in others:
        size = units.convert(Rational(1), total.unit, part.unit) if total.unit and part.unit else None
        if size is None or total.words or not size > 1 or not part.value.is_Rational:
            raise Unreadable
        total = Quantity(total.value * size + part.value, "", part.unit, part.words)
    return replace(total, value=-total.value) if first.written.startswith("-") else total


def compare_quantities(answer: Quantity, reference: Quantity) -> Verdict:
    if differ_in_subject(answer.words, reference.words):
        return Verdict(None, "the numbers may be about different things")
    said, wanted = _directions(answer, reference), _directions(reference, answer)
    if (said or wanted) and len({name for name, _ in answer.unit + reference.unit} & units.TEMPERATURES) > 1:
        return Verdict(None, "a change of temperature converts in another way than a temperature")
    verdict = _compare_amounts(answer, reference)
    if said == wanted:
        return verdict
    if len(said) > 1 or len(wanted) > 1:
        return Verdict(None, "it names several directions")
    mirrored = _compare_amounts(replace(answer, value=-answer.value), reference)
    if said and wanted:
        return _compare_directed(answer, reference, said.pop(), wanted.pop(), verdict, mirrored)
    [direction] = said | wanted
    undirected = reference if said else answer
    if mirrored.equivalent and direction.sign < 0 and direction.axis == "change" and undirected.value.is_negative:
        return Verdict(True, "equal, with the sign in words", True)
    if verdict.equivalent is False and mirrored.equivalent is False:
        return verdict
    if direction.sign > 0 and (direction.axis == "amount" or (said and direction.axis == "change")):
        return verdict
    return Verdict(None, "only one of the two names a direction")


def _directions(quantity: Quantity, other: Quantity) -> set[Direction]:
    """The words "left" and "right" mostly mean "remaining" and "correct", unless something shows that they do not."""
    is_motion = quantity.unit == (("unit", 1),) or bool(directions(other.words))
    found = {direction for direction in directions(quantity.words) if is_motion or direction.axis != "sideways"}
    if quantity.unit == PERCENT:  # 8% less is a decrease of 8%
        return {Direction("change" if axis == "amount" else axis, sign) for axis, sign in found}
    return found


def _compare_directed(
    answer: Quantity, reference: Quantity, said: Direction, wanted: Direction, verdict: Verdict, mirrored: Verdict
) -> Verdict:
    if said.axis != wanted.axis:
        axes = {said.axis, wanted.axis}
        is_on_grid = axes == {"sideways", "change"} and bool({"up", "down"} & {*answer.words, *reference.words})
        if is_on_grid or axes <= {"north", "east", "northeast", "northwest"}:
            return Verdict(False, "another direction", False)
        return verdict if verdict.equivalent is False else Verdict(None, "the directions may differ")
    is_in_degrees = {answer.unit, reference.unit} <= {_DEGREE, ()}
    if said.axis == "turn" and is_in_degrees and is_same_number(answer.value + reference.value, Rational(360)):
        return Verdict(True, "the same rotation")
    if mirrored.equivalent is not False:
        return Verdict(None, "the opposite sign and the opposite direction")
    return Verdict(False, "the opposite direction", False)


def _compare_amounts(answer: Quantity, reference: Quantity) -> Verdict:
    if answer.unit == reference.unit:
        return compare_numbers(answer, reference)
    if answer.unit and reference.unit:
        return _compare_units(answer, reference)
    if PERCENT in (answer.unit, reference.unit):
        return _compare_with_percent(answer, reference)
    verdict = compare_numbers(answer, reference)
    measured, bare = (answer, reference) if answer.unit else (reference, answer)
    if verdict.equivalent:
        if measured.as_term is not None and not measured.is_spaced:
            return Verdict(None, "the letter may be a unit or a variable")
        return verdict._replace(
            reason="equal; the reference has no unit" if answer.unit else "equal, but lacks its unit"
        )
    for unit in units.relatives(measured.unit):
        converted = units.convert(measured.value, measured.unit, unit)
        if converted is not None and is_same_number(converted, bare.value):
            if measured.unit == _DEGREE and bare.value.has(pi):
                return Verdict(True, "equal after converting between degrees and radians", True)
            return Verdict(None, f"equal only if the number without a unit is in {units.spell(unit)}")
    return verdict


def _compare_with_percent(answer: Quantity, reference: Quantity) -> Verdict:
    if reference.unit:
        verdict = compare_numbers(answer, replace(reference, value=reference.value / 100, written=""))
    else:
        verdict = compare_numbers(answer, replace(reference, value=reference.value * 100, written=""))
    without_sign = compare_numbers(answer, reference)
    if verdict.equivalent is not False or without_sign == ANOTHER_NUMBER:
        return verdict
    if not without_sign.equivalent:
        return without_sign
    if reference.unit:
        return Verdict(None, LACKS_PERCENT_SIGN)
    # A reference of 40 may answer "What percent?". One of 0.4 is a share, which 0.4% is not.
    return verdict if abs(reference.value) < 1 else Verdict(None, "the same number, but as a percent")


def _compare_units(answer: Quantity, reference: Quantity) -> Verdict:
    said, wanted = dict(answer.unit), dict(reference.unit)
    names = said.keys() | wanted.keys()
    as_written = compare_numbers(answer, reference)
    if "percent" in said.keys() & wanted.keys() and len(said) == len(wanted) and as_written.equivalent:
        return Verdict(False, "the same percent of another period", False)
    is_loosely_named = "unit" in names or names in ({"pound", "sterling"}, {"degree", "degC"}, {"degree", "degF"})
    if is_loosely_named and list(said.values()) == list(wanted.values()):
        if as_written.equivalent and "unit" in names:
            return Verdict(None, 'the same number, but one side only says "units"')
        return as_written
    converted = units.convert(reference.value, reference.unit, answer.unit)
    if converted is None and "ounce" in names:
        fluid = [tuple(("fluid_ounce" if n == "ounce" else n, p) for n, p in q.unit) for q in (reference, answer)]
        converted = units.convert(reference.value, *fluid)
    if converted is None:
        return _compare_unlike(said, wanted)
    verdict = compare_numbers(answer, replace(reference, value=converted, written=""))
    conversion = f"converting {units.spell(answer.unit)} to {units.spell(reference.unit)}"
    if verdict.equivalent:
        return verdict._replace(reason=f"equal after {conversion}")
    if as_written.equivalent:
        return Verdict(False, "the same number in another unit", False)
    if verdict.equivalent is False and _is_rough_conversion(answer, reference, converted, names):
        return Verdict(None, f"about equal after {conversion}")
    return verdict


def _is_rough_conversion(answer: Quantity, reference: Quantity, converted: Expr, names: set[str]) -> bool:
    """Schools take 5 miles for 8 km, and a month for 30 days or 4 weeks."""
    if not (converted.is_Rational and answer.value.is_Rational and converted and reference.value):
        return False
    factor = converted / reference.value
    is_calendar = bool(names & units.CALENDAR and names & {"day", "week", "hour"})
    is_exact = factor.p * factor.q < 100 or 1 in (factor.p, factor.q) or bool(names & units.TEMPERATURES)
    return (is_calendar or not is_exact) and bool(abs(answer.value / converted - 1) < (0.09 if is_calendar else 0.02))


def _compare_unlike(said: dict[str, int], wanted: dict[str, int]) -> Verdict:
    """Units that do not convert are a mistake, unless one is short for the other, as $15 is for $15 an hour."""
    names = said.keys() | wanted.keys()
    is_part = said.items() < wanted.items() or wanted.items() < said.items()
    has_no_top = any(max(unit.values()) < 0 for unit in (said, wanted))
    if is_part and (has_no_top or names & {*units.MONEY, "percent"} or not names & {"hour", "minute", "second"}):
        return Verdict(None, "only one of the two is a rate")
    # 5 m may be minutes or miles, 30' minutes of arc, and cents belong to several currencies.
    is_ambiguous = names in ({"meter", "minute"}, {"meter", "hour"}, {"foot", "minute"}, {"foot", "degree"})
    if is_ambiguous or has_no_top or "percent" in names or (len(names & units.MONEY) > 1 and "cent" in names):
        return Verdict(None, "the units cannot be compared")
    return Verdict(False, "a unit of another kind", False)
