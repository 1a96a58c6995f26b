"""What an answer can state, and the verdict on two such statements."""

from dataclasses import dataclass
from typing import NamedTuple

from sympy import Expr, Set

# Names from `units`, each with its power: miles per hour is (("hour", -1), ("mile", 1)).
Unit = tuple[tuple[str, int], ...]


class Unreadable(Exception):
    """The text is not the kind of math that was tried."""


class TooLarge(Exception):
    """The text, or a number that it stands for, is past a limit."""


class Verdict(NamedTuple):
    equivalent: bool | None
    reason: str
    numbers_equal: bool | None = None


@dataclass(frozen=True)
class Quantity:
    value: Expr
    written: str  # the number alone
    unit: Unit = ()
    words: tuple[str, ...] = ()  # those around it, which may say what it counts and in which direction
    as_term: Expr | None = None  # `4m` may be four meters, or four times m
    is_spaced: bool = False  # `4 m` is more likely meters


@dataclass(frozen=True)
class Expression:
    """An expression with variables. One without is a `Quantity`."""

    value: Expr


@dataclass(frozen=True)
class Equation:
    left: Expr
    right: Expr


@dataclass(frozen=True)
class Inequality:
    """An inequality that is no `Region`: it has several variables or none, or is not linear."""

    smaller: Expr
    larger: Expr
    is_strict: bool


@dataclass(frozen=True)
class Region:
    """A part of the number line."""

    numbers: Set
    variable: str | None = None
    is_solved: bool = True
    unit: Unit = ()


@dataclass(frozen=True)
class Point:
    """Two coordinates may also be an open interval."""

    coordinates: tuple["Value", ...]


@dataclass(frozen=True)
class Collection:
    members: tuple["Value", ...]
    is_set: bool  # "or", braces and ± make a set. In a plain list, the order may be the point.


@dataclass(frozen=True)
class Named:
    """A variable's value, as in x = 3."""

    name: str
    value: "Value"


@dataclass(frozen=True)
class Clock:
    hour: int
    minute: int
    half: str | None  # "am" or "pm"


@dataclass(frozen=True)
class Ratio:
    parts: tuple[Expr, ...]
    as_clock: Clock | None = None  # 3:15 may be either


@dataclass(frozen=True)
class Date:
    """What a spreadsheet makes of a fraction: 2/5 becomes 5-Feb."""

    month: int
    number: int


@dataclass(frozen=True)
class Phrase:
    """A fixed answer, such as "no solution". It can be compared with others of its topic."""

    topic: str
    meaning: str


Value = (
    Quantity | Expression | Equation | Inequality | Region | Point | Collection | Named | Clock | Ratio | Date | Phrase
)
