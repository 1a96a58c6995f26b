"""Inequalities and intervals as parts of the number line."""

import re
from itertools import pairwise

from sympy import Expr, Interval, Rational, S, Set, Union, oo

from mathtag.tasks.answers.equivalence.algebra import degree
from mathtag.tasks.answers.equivalence.expressions import parse
from mathtag.tasks.answers.equivalence.quantities import read_quantity
from mathtag.tasks.answers.equivalence.sampling import value_at
from mathtag.tasks.answers.equivalence.units import read_unit
from mathtag.tasks.answers.equivalence.values import Inequality, Region, TooLarge, Unreadable, Verdict

MAX_PARTS = 4
_SIGN = re.compile(r" ?([<>≤≥≠]) ?")
_INTERVAL = re.compile(r"([(\[]) ?([^,;]+?) ?[,;] ?([^,;]+?) ?([)\]])")
_MEMBER = re.compile(r"([a-z]) ?(?:∈|is in|in) ?(?=[(\[])")
_SET_BUILDER = re.compile(r"\{ ?[a-z](?: ?∈ ?r)? ?[|:] ?(.+?) ?\}")
_UNIT = re.compile(r"(?<=\d)(?: (?!or\b|and\b|sqrt|[xyz]+\b)[a-z]{2,}|°[cf]?)(?= ?[<>≤≥]| or | and |$)")
_INFINITIES = {"∞": oo, "+∞": oo, "-∞": -oo}


def read_inequality(text: str) -> Region | Inequality:
    """One or more inequalities, joined by "and" or by "or"."""
    if not _SIGN.search(text):
        raise Unreadable
    builder = _SET_BUILDER.fullmatch(text)
    text = builder[1] if builder else text
    measured = {read_unit(word)[0] for word in _UNIT.findall(text)}
    if () in measured or len(measured) > 1:
        raise Unreadable
    texts = re.split(r",? (?:or|and) |, ", _UNIT.sub("", text))
    if len(texts) > MAX_PARTS:
        raise TooLarge
    parts = [part for one in texts for part in _read_chain(one)]
    if len(parts) == 1 and not measured:
        return parts[0]
    regions = [part for part in parts if isinstance(part, Region)]
    variables = {region.variable for region in regions} - {None}
    if (
        len(regions) < len(parts)
        or len(variables) > 1
        or (" or " in text and (" and " in text or len(parts) > len(texts)))
    ):
        raise Unreadable
    sets = [region.numbers for region in regions]
    numbers = Union(*sets) if " or " in text else _intersection(sets)
    if numbers is S.EmptySet and len(texts) > 1:  # "x < 1, x > 4" is meant as a choice
        if " and " in text:
            raise Unreadable
        numbers = Union(*sets)
    is_solved = all(region.is_solved for region in regions)
    return Region(numbers, next(iter(variables), None), is_solved, next(iter(measured), ()))


def read_intervals(text: str) -> Region:
    member = _MEMBER.match(text)
    texts = re.split(r"(?<=[)\]]) ?(?:∪|u|or) ?(?=[(\[])", text[member.end() :] if member else text)
    if len(texts) > MAX_PARTS:
        raise TooLarge
    intervals = []
    for one in texts:
        match = _INTERVAL.fullmatch(one)
        if not match:
            raise Unreadable
        start, end = (_INFINITIES.get(bound.replace(" ", "")) or _bound(parse(bound)) for bound in (match[2], match[3]))
        if not start < end:
            raise Unreadable
        intervals.append(Interval(start, end, match[1] == "(", match[4] == ")"))
    return Region(Union(*intervals), member[1] if member else None)


def open_interval(start: Expr, end: Expr) -> Region:
    return Region(Interval.open(_bound(start), _bound(end)))


def compare_regions(answer: Region, reference: Region) -> Verdict:
    if len({answer.variable, reference.variable} - {None}) > 1:
        return Verdict(None, "it uses another variable")
    if len({answer.unit, reference.unit} - {()}) > 1:
        return Verdict(None, "the ranges are in different units")
    if answer.numbers == reference.numbers:
        if reference.is_solved and not answer.is_solved:
            return Verdict(None, "the same numbers, but the inequality is not solved")
        return Verdict(True, "the same range of numbers")
    if answer.numbers.closure == reference.numbers.closure:
        return Verdict(False, "it differs in whether an end is included")
    if _to_two_places(answer.numbers) == _to_two_places(reference.numbers):
        return Verdict(None, "the same range after rounding its ends")
    return Verdict(False, "another range of numbers")


def _read_chain(text: str) -> list[Region | Inequality]:
    """-1 < x < 4 gives two."""
    pieces = _SIGN.split(text)
    if not 3 <= len(pieces) <= 5:
        raise Unreadable
    if len(pieces) == 3 and not pieces[0]:  # "at least 5"
        return [Region(_half_line(pieces[1], _bound(_side(pieces[2]))))]
    sides = pairwise(map(_side, pieces[::2]))
    return [_relation(left, sign, right) for sign, (left, right) in zip(pieces[1::2], sides, strict=True)]


def _side(text: str) -> Expr:
    return read_quantity(text).value if re.fullmatch(r"\$[\d.]+", text) else parse(text)


def _relation(left: Expr, sign: str, right: Expr) -> Region | Inequality:
    difference = left - right
    if len(difference.free_symbols) == 1 and degree(difference) == 1:
        [variable] = difference.free_symbols
        offset = difference.xreplace({variable: S.Zero})
        slope = difference.xreplace({variable: S.One}) - offset
        if _bound(slope):
            sign = sign if _bound(slope) > 0 else sign.translate(str.maketrans("<>≤≥", "><≥≤"))
            is_solved = variable in (left, right) and not (left.free_symbols and right.free_symbols)
            return Region(_half_line(sign, _bound(-offset / slope)), variable.name, is_solved)
    if sign == "≠":
        raise Unreadable
    smaller, larger = (left, right) if sign in "<≤" else (right, left)
    return Inequality(smaller, larger, sign in "<>")


def _half_line(sign: str, bound: Expr) -> Set:
    below, above = Interval(-oo, bound, True, sign != "≤"), Interval(bound, oo, sign != "≥", True)
    return Union(below, above) if sign == "≠" else below if sign in "<≤" else above


def _intersection(sets: list[Set]) -> Set:
    numbers = sets[0]
    for other in sets[1:]:
        numbers = numbers.intersect(other)
    return numbers


def _bound(value: Expr) -> Rational:
    """An end of an interval. An irrational one is rounded to 50 places, so that equal ends are the same object."""
    if value.is_Rational:
        return value
    number = None if value.free_symbols else value_at(value)
    if number is None or not number.is_real:
        raise Unreadable
    return Rational(int((number * 10**50).round()), 10**50)


def _to_two_places(numbers: Set) -> list[object]:
    parts = numbers.args if isinstance(numbers, Union) else (numbers,)
    return [
        (round(float(part.start), 2), round(float(part.end), 2), part.left_open, part.right_open)
        if isinstance(part, Interval)
        else part
        for part in parts
    ]
