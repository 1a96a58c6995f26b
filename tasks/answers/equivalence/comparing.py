"""Comparing two values, of the same kind or of kinds that can say the same thing."""

from collections.abc import Iterable
from contextlib import suppress

from sympy import Expr, Interval, Rational, Symbol, oo

from mathtag.tasks.answers.equivalence.algebra import compare_equations, compare_expressions, compare_inequalities
from mathtag.tasks.answers.equivalence.quantities import compare_quantities
from mathtag.tasks.answers.equivalence.ratios import compare_clocks, compare_ratio_with_number, compare_ratios
from mathtag.tasks.answers.equivalence.regions import compare_regions, open_interval
from mathtag.tasks.answers.equivalence.values import (
    Clock,
    Collection,
    Date,
    Equation,
    Expression,
    Inequality,
    Named,
    Phrase,
    Point,
    Quantity,
    Ratio,
    Region,
    Unreadable,
    Value,
    Verdict,
)

_COINS = {"c": "cent", "p": "pence"}
_UNLIKE = Verdict(None, "the answer and the reference are of different kinds")


def compare(answer: Value, reference: Value) -> Verdict:
    answer, reference = _in_kind_of(answer, reference), _in_kind_of(reference, answer)
    match answer, reference:
        case Quantity(), Quantity():
            return compare_quantities(answer, reference)
        case (Phrase(), _) | (_, Phrase()):
            return _compare_with_phrase(answer, reference)
        case (Named(), _) | (_, Named()):
            return _compare_named(answer, reference)
        case Expression(), Expression():
            return _compare_terms(answer.value, reference.value)
        case Equation(), Equation():
            return compare_equations(answer, reference)
        case Inequality(), Inequality():
            return compare_inequalities(answer, reference)
        case Region(), Region():
            return compare_regions(answer, reference)
        case Ratio(), Ratio():
            return compare_ratios(answer, reference)
        case Clock(), Clock():
            return compare_clocks(answer, reference)
        case Point(), Point():
            return _compare_in_order(answer.coordinates, reference.coordinates, "point")
        case Collection(), Collection():
            return _compare_collections(answer, reference)
    return _compare_unlike(answer, reference) or _compare_unlike(reference, answer) or _UNLIKE


def _in_kind_of(value: Value, other: Value) -> Value:
    """Settle a spelling with two meanings by what it is compared with."""
    match value, other:
        case Quantity(as_term=term), Expression() if term is not None:
            return Expression(term)
        case Expression(value=term), Quantity(unit=(("dollar" | "cent" | "sterling" | "pence", 1),)):
            number, letter = term.as_coeff_Mul()
            if str(letter) in _COINS:
                return Quantity(number, str(number), ((_COINS[str(letter)], 1),))
        case Quantity(unit=(), words=()), Expression():
            return Expression(value.value)
        case Quantity(unit=(), value=Rational(q=1) as hour), Clock() if 1 <= hour <= 12:
            return Clock(int(hour), 0, None)
        case Ratio(as_clock=Clock() as clock), Clock():
            return clock
        case Point(coordinates=(Quantity() as start, Quantity() as end)), Region():
            with suppress(Unreadable):
                return open_interval(start.value, end.value)
        case Phrase(meaning="all numbers"), Region():
            return Region(Interval(-oo, oo))
        case Collection(members=members), Point() if all(isinstance(member, Named) for member in members):
            by_name = {member.name: member.value for member in members if isinstance(member, Named)}
            if sorted(by_name) in (["x", "y"], ["x", "y", "z"]):
                return Point(tuple(by_name[name] for name in sorted(by_name)))
        case Collection(members=members, is_set=False), Point() if not isinstance(members[0], Point):
            return Point(members)
    return value


def _compare_unlike(one: Value, other: Value) -> Verdict | None:
    """The verdict on two kinds, whichever of them is the answer."""
    match one, other:
        case Ratio(), Quantity():
            return compare_ratio_with_number(one, other)
        case Date(), Quantity():
            fractions = (Rational(one.month, one.number), Rational(one.number, one.month)) if one.number else ()
            if other.value in fractions and not other.value.is_Integer:
                return Verdict(None, "a date, which a spreadsheet may have made of the right fraction")
            return Verdict(False, "a date, perhaps made by a spreadsheet, and not this number")
        case Point(), Quantity():
            return Verdict(False, "one is a point or an interval, and the other a number")
        case Region(), Quantity() if one.variable or one.numbers.measure.is_finite:
            return Verdict(False, "one is a range, and the other a number")
        case Collection(), Quantity() | Expression():
            return _compare_with_one(one, other)
        case Collection(), Point() if isinstance(one.members[0], Point):
            return _compare_with_one(one, other)
    return None


def _compare_terms(answer: Expr, reference: Expr) -> Verdict:
    if answer.is_Symbol and reference.is_Symbol and {answer.name, reference.name} <= set("abcd"):
        return Verdict(answer == reference, "the same choice" if answer == reference else "another choice")
    for one, other in ((answer, reference), (reference, answer)):
        letters = {symbol.name for symbol in one.free_symbols}
        if other.is_number and (one.is_Symbol or (letters - set("xyzn") and not one.is_Add)):
            return Verdict(None, "the letter may be a choice, a unit or a variable")
        if one.is_Symbol and one.name in "abcd" and not other.has(one):
            return Verdict(None, "the letter may be a choice, a unit or a variable")
    return compare_expressions(answer, reference)


def _compare_with_phrase(answer: Value, reference: Value) -> Verdict:
    if isinstance(answer, Phrase) and answer.topic == "nothing":
        return _UNLIKE if answer == reference else Verdict(False, "it gives no answer")
    if isinstance(answer, Phrase) and isinstance(reference, Phrase):
        meanings = {answer.meaning, reference.meaning}
        if answer == reference:
            return Verdict(True, "the same answer")
        is_near = meanings <= {"none", "no solution", "undefined"} or meanings == {"all numbers", "infinitely many"}
        return _UNLIKE if is_near or answer.topic != reference.topic else Verdict(False, "another answer")
    phrase, other = (answer, reference) if isinstance(answer, Phrase) else (reference, answer)
    other = other.value if isinstance(other, Named) else other
    is_value = isinstance(other, Collection | Point | Quantity)
    if isinstance(other, Quantity) and other.value == 0 and phrase == Phrase("solutions", "none"):
        return Verdict(None, '"none" may mean zero')
    if isinstance(phrase, Phrase) and phrase.topic == "solutions" and is_value:
        return Verdict(False, f'one gives a value, and the other says "{phrase.meaning}"')
    return _UNLIKE


def _compare_named(answer: Value, reference: Value) -> Verdict:
    if isinstance(answer, Named) and isinstance(reference, Named) and answer.name == reference.name:
        return compare(answer.value, reference.value)
    if isinstance(answer, Named | Equation) and isinstance(reference, Named | Equation):
        said, wanted = _as_equation(answer), _as_equation(reference)
        if not (said and wanted):
            return _UNLIKE
        verdict = compare_equations(said, wanted)
        if verdict.equivalent and len((wanted.left - wanted.right).free_symbols) == 1:
            return Verdict(None, "an equivalent equation, but only one of the two is solved")
        return verdict
    named, other = (answer, reference) if isinstance(answer, Named) else (reference, answer)
    assert isinstance(named, Named)
    if isinstance(other, Collection) and any(isinstance(member, Named | Equation) for member in other.members):
        return _compare_with_one(other, named)
    if isinstance(other, Quantity) and other.words[-1:] in (("solutions",), ("roots",)):
        return Verdict(None, "one counts the solutions, and the other gives one")
    verdict = compare(named.value, reference) if named is answer else compare(answer, named.value)
    if isinstance(named.value, Expression) and verdict.equivalent and named is reference and named.name == "y":
        return Verdict(None, 'the right side of the equation, without "y ="')
    return verdict


def _as_equation(value: Named | Equation) -> Equation | None:
    if isinstance(value, Equation):
        return value
    match value.value:
        case Expression(value=right) | Quantity(value=right, unit=()):
            return Equation(Symbol(value.name), right)
        case Quantity(as_term=term) if term is not None:
            return Equation(Symbol(value.name), term)
    return None


def _compare_in_order(answer: tuple[Value, ...], reference: tuple[Value, ...], kind: str) -> Verdict:
    if len(answer) != len(reference):
        return Verdict(False, f"another {kind}")
    verdicts = list(map(compare, answer, reference))
    is_same = _all(verdict.equivalent for verdict in verdicts)
    if is_same is None:
        return Verdict(None, next(verdict.reason for verdict in verdicts if verdict.equivalent is None))
    return Verdict(is_same, f"the same {kind}" if is_same else f"another {kind}")


def _compare_collections(answer: Collection, reference: Collection) -> Verdict:
    kinds = [{isinstance(member, Named | Equation) for member in side.members} for side in (answer, reference)]
    in_order = _compare_in_order(answer.members, reference.members, "values") if kinds[0] == kinds[1] else _UNLIKE
    if in_order.equivalent or in_order is _UNLIKE:
        return in_order
    names = [{member.name for member in side.members if isinstance(member, Named)} for side in (answer, reference)]
    table = [
        [_compare_members(said, wanted, names[0] == names[1]) for wanted in reference.members]
        for said in answer.members
    ]
    has_nothing_extra = _all(map(_any, table))
    has_everything = _all(map(_any, zip(*table, strict=True)))
    if has_everything is False or has_nothing_extra is False:
        if any(isinstance(member, Equation) for member in (*answer.members, *reference.members)):
            return Verdict(None, "another system of equations may have the same solutions")
        if has_everything and not (answer.is_set or reference.is_set):
            return Verdict(None, "it lists more values than the reference")
        return Verdict(False, "a value is missing" if has_nothing_extra else "other values")
    if not (has_everything and has_nothing_extra):
        return Verdict(None, "some of the values cannot be compared")
    is_labeled = all(isinstance(one, Point) or (isinstance(one, Quantity) and one.words) for one in reference.members)
    if answer.is_set or reference.is_set or is_labeled:
        return Verdict(True, "the same values")
    return Verdict(None, "the same values in another order, or with repeats")


def _compare_members(answer: Value, reference: Value, have_same_names: bool) -> bool | None:
    if have_same_names and isinstance(answer, Named) and isinstance(reference, Named) and answer.name != reference.name:
        return False
    return compare(answer, reference).equivalent


def _compare_with_one(several: Collection, one: Value) -> Verdict:
    """A set of one is its member, and "1/2 or 0.5" is one answer."""
    names = {member.name for member in several.members if isinstance(member, Named)}
    matches = [
        _compare_members(member, one, isinstance(one, Named) and one.name in names) for member in several.members
    ]
    if all(matches) and not names and (several.is_set or len({*several.members}) > 1):
        return Verdict(True, "equal")
    if _all(matches) is not False or (_any(matches) is not False and (names or not several.is_set)):
        return Verdict(None, "one gives several values, and the other one of them")
    return Verdict(False, "one gives several values, and the other one")


def _all(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return False if False in found else None if None in found else True


def _any(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return True if True in found else None if None in found else False
