"""Reading a piece of math as a value: a reader for each kind, tried in turn."""

import re
from collections.abc import Callable
from contextlib import suppress

from sympy import Symbol

from mathtag.tasks.answers.equivalence.expressions import parse
from mathtag.tasks.answers.equivalence.quantities import read_quantity
from mathtag.tasks.answers.equivalence.ratios import read_clock, read_ratio
from mathtag.tasks.answers.equivalence.regions import read_inequality, read_intervals
from mathtag.tasks.answers.equivalence.values import (
    Collection,
    Date,
    Equation,
    Expression,
    Named,
    Phrase,
    Point,
    Quantity,
    TooLarge,
    Unreadable,
    Value,
)

MAX_MEMBERS = 12

_PHRASES = {
    r"no (?:real )?(?:solutions?|roots?)|∅|\{ ?\}|(?:the )?(?:empty|null) set": Phrase("solutions", "no solution"),
    r"(?:x (?:is|can be) )?(?:all|any|every) real(?: number)?s?|x ?∈ ?r": Phrase("solutions", "all numbers"),
    r"infinite(?:ly many)? solutions|infinitely many": Phrase("solutions", "infinitely many"),
    r"undefined|does not exist|dne": Phrase("solutions", "undefined"),
    r"none": Phrase("solutions", "none"),
    r"i (?:don'?t|do not) know|idk|no idea|(?:i'm |i am )?not sure|n/a": Phrase("nothing", ""),
    r"yes|true": Phrase("truth", "yes"),
    r"no|false": Phrase("truth", "no"),
    **{sign: Phrase("sign", sign) for sign in "<>=≤≥"},
}
_ANY_PHRASE = re.compile("|".join(f"({pattern})" for pattern in _PHRASES))
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DATE = re.compile(rf"(\d\d?)-({'|'.join(_MONTHS)})|({'|'.join(_MONTHS)})-(\d\d)")
_REMAINDER = re.compile(r"(\d+),? ?(?:r|rem\.?|remainder|with (?:a )?remainder(?: of)?) ?(\d+)")
_NAME = re.compile(r"[a-zα-ορ-ω](?:_?\d)?|[a-z]\([a-z]\)")
_SEPARATOR = re.compile(r" ?[,;] ?(?:(?:and|or) )?| (?:and|or) |[(\[{]|[)\]}]")


def read_value(text: str) -> Value:
    """The value of a text from `spelling.spelled`."""
    return _first_reading(text, _phrase, _date, _remainder, _several, read_inequality, _equation, _single)


def _first_reading(text: str, *readers: Callable[[str], Value]) -> Value:
    for reader in readers:
        with suppress(Unreadable):
            return reader(text.strip())
    raise Unreadable


def _single(text: str) -> Value:
    """What may stand on the right of "x =", or in a list."""
    return _first_reading(text, read_clock, _both_signs, read_quantity, _bracketed, read_ratio, _expression)


def _phrase(text: str) -> Phrase:
    match = _ANY_PHRASE.fullmatch(text)
    if not match or not match.lastindex:
        raise Unreadable
    return list(_PHRASES.values())[match.lastindex - 1]


def _date(text: str) -> Date:
    match = _DATE.fullmatch(text)
    if not match:
        raise Unreadable
    return Date(_MONTHS.index(match[2] or match[3]) + 1, int(match[1] or match[4]))


def _remainder(text: str) -> Phrase:
    match = _REMAINDER.fullmatch(text)
    if not match:
        raise Unreadable
    return Phrase("division", f"{int(match[1])} r {int(match[2])}")


def _expression(text: str) -> Expression | Quantity:
    value = parse(text)
    if value.free_symbols or re.search(r"(?<![a-z])[a-df-hj-z](?![a-z])", text):
        return Expression(value)
    return Quantity(value, text)


def _both_signs(text: str) -> Collection:
    if text.count("±") != 1:
        raise Unreadable
    return Collection(tuple(_single(text.replace("±", sign)) for sign in "+-"), is_set=True)


def _bracketed(text: str) -> Value:
    """A point, a set, or intervals."""
    inside = text[1:-1]
    brackets = text[:1] + text[-1:]
    if brackets in ("()", "{}") and not re.match(r"[^(\[{]*[)\]}]", inside):
        with suppress(Unreadable):
            members = [_single(one) for one in _split(inside)]
            if brackets == "{}":
                return Collection(_flattened(members), is_set=True)
            if len(members) > 1 and all(isinstance(member, Quantity | Expression) for member in members):
                return Point(tuple(members))
    return read_intervals(text)


def _equation(text: str) -> Value:
    sides = [side.strip() for side in text.split("=")]
    if len(sides) != 2:
        raise Unreadable
    left, right = sides
    if re.fullmatch(r"\([a-z](?:, ?[a-z])+\)", left):
        return _bracketed(right)
    if _NAME.fullmatch(right) and not _NAME.fullmatch(left):
        left, right = right, left
    if _NAME.fullmatch(left):
        name = "y" if "(" in left else left[0]  # x_1 and x_2 are two values of x, and f(x) is y
        value = _single(right)
        if not (isinstance(value, Expression) and value.value.has(Symbol(name))):
            return Named(name, value)
    return Equation(parse(left), parse(right))


def _several(text: str) -> Value:
    """Several values, as in "x = 2 or 3" or "x = 2, y = 7"."""
    texts = _split(text)
    if len(texts) < 2 or re.search("[<>≤≥≠∞]", text):
        raise Unreadable
    with suppress(Unreadable):
        return read_quantity(text)  # 2 hours and 30 minutes
    members = [_equation(one) if "=" in one else _single(one) for one in texts]
    names = {member.name for member in members if isinstance(member, Named)}
    if len(names) == 1 and isinstance(members[0], Named):
        values = [member.value if isinstance(member, Named) else member for member in members]
        return Named(names.pop(), Collection(_flattened(values), is_set=True))
    if "=" in text and (" or " in text or not all("=" in one for one in texts) or 0 < len(names) < len(members)):
        raise Unreadable
    is_bare_pair = "," not in text and not any(isinstance(member, Quantity) and member.words for member in members)
    return Collection(_flattened(members), is_set="=" in text or " or " in text or (is_bare_pair and " and " in text))


def _flattened(members: list[Value]) -> tuple[Value, ...]:
    flat = tuple(one for member in members for one in (member.members if isinstance(member, Collection) else [member]))
    if len(flat) > MAX_MEMBERS:
        raise TooLarge
    return flat


def _split(text: str) -> list[str]:
    """Split at commas, "and" and "or", outside brackets."""
    pieces = []
    depth = start = 0
    for match in _SEPARATOR.finditer(text):
        if match[0] in "([{":
            depth += 1
        elif match[0] in ")]}":
            depth -= 1
        elif not depth:
            pieces.append(text[start : match.start()])
            start = match.end()
    return [*pieces, text[start:]]
