"""Parsing arithmetic and algebra into SymPy objects. SymPy's own parsers call `eval`, so they are not used.

Each power is sized before it is computed.
"""

import math
import re
from fractions import Fraction

import sympy
from sympy import Expr, Rational

from mathtag.tasks.answers.equivalence.sampling import POSITIVE_POINTS, SIGNED_POINTS, value_at
from mathtag.tasks.answers.equivalence.values import TooLarge, Unreadable

MAX_BITS = 500  # about 150 digits
MAX_DEPTH = 10
MAX_FUNCTIONS = 6
# SymPy factors what stands under a root, and merges roots into one of a higher order.
MAX_ROOT_BITS, MAX_PRODUCT_OF_ROOT_ORDERS = 64, 64

_FUNCTIONS = {"sin": sympy.sin, "cos": sympy.cos, "tan": sympy.tan, "ln": sympy.log, "abs": sympy.Abs}
_ROOTS = {"sqrt": 2, "cbrt": 3}
FUNCTION_NAMES = (*_FUNCTIONS, *_ROOTS, "root", "log")
_CONSTANTS = {"π": sympy.pi, "e": sympy.E, "i": sympy.I}
_CLOSING = {"(": ")", "[": "]", "{": "}", "|": "|"}
_DECIMAL = r"\d*\.\d*\(\d+\)|\d*\.\d+|\d+"
_TOKEN = re.compile(rf"\d+ \d+/\d+(?![\d.^])|{_DECIMAL}|{'|'.join(FUNCTION_NAMES)}|[a-zα-ω](?:_\w)?|\S")
_SHORT_WORDS = (
    "am an as at be by do go he hi if in is it me my no of oh ok on or pm so to up us we st nd rd th add age all and "
    "any are bag big box boy bus but buy can car cat cup day did dog due egg end far few for get got had has her him "
    "his how idk its leg let lol lot low man max may men min new non nor not now odd off old one our out own pay pen "
    "per pie put ran red row run say see set she sum the too top toy try use was way who why won yes yet you "
    "cm mm km kg mg ml ft yd mi lb lbs oz hr hrs sec mph sq csc cot exp mod"
)
SHORT_WORDS = frozenset(_SHORT_WORDS.split())
_FUNCTION_NAME = re.compile("|".join(FUNCTION_NAMES))
# A range or a date, a number explained in brackets, and a call of a function that has no definition here.
_NOT_ARITHMETIC = re.compile(r"^\d+(?:-\d+)+$|\d/\d+/\d|\d \([\d./]+\)|(?<![a-z\d])([fgho])\((?!.*\1(?![a-z(]))")


def parse(text: str) -> Expr:
    """The value of a text from `spelling.spelled`."""
    words = re.findall("[a-z]{2,}", _FUNCTION_NAME.sub(" ", text))
    has_math = re.search(r"[\d+*/^(π-]|sqrt|sin|cos|tan|^(?:[xyz]+|[lwh]{2,3}|bh)$", text)
    if any(len(word) > 3 or word in SHORT_WORDS for word in words) or (words and not has_math):
        raise Unreadable
    if _NOT_ARITHMETIC.search(text):
        raise Unreadable
    parser = _Parser(_TOKEN.findall(text))
    value = parser.sum()
    if parser.tokens:
        raise Unreadable
    return _checked(value)


class _Parser:
    """Recursive descent. Each method takes its tokens from the front of the list."""

    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens
        self.open_brackets: list[str] = []
        self.depth = self.functions = 0
        self.root_orders = 1

    def sum(self) -> Expr:
        value = self.product()
        while self.peek() in ("+", "-"):
            value = value + self.product() if self.take() == "+" else value - self.product()
        return value

    def product(self) -> Expr:
        value = self.signed()
        while True:
            if self.skip("*"):
                value *= self.signed()
            elif self.peek() in ("/", "÷"):
                value = self.quotient(value)
            elif self.is_at_factor():
                value *= self.power()
            else:
                return value

    def quotient(self, dividend: Expr) -> Expr:
        """1/2x is half of x. Nobody agrees on x/2y or 6÷2(3), so those are not read."""
        sign = self.take()
        divisor = self.signed()
        if sign == "÷" and self.skip("/"):
            divisor = _divided(divisor, self.signed())
        if self.is_at_factor() and not (sign == "/" and dividend.is_number and divisor.is_Rational):
            raise Unreadable
        return _divided(dividend, divisor)

    def signed(self) -> Expr:
        if self.skip("-"):
            return -self.power()
        self.skip("+")
        return self.power()

    def power(self) -> Expr:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooLarge
        value = self.atom()
        if self.skip("^"):
            value = self.raised(value, self.signed())
        self.depth -= 1
        return value

    def atom(self) -> Expr:
        token = self.take()
        if token in _CLOSING:
            self.open_brackets.append(token)
            value = self.sum()
            self.expect(_CLOSING[self.open_brackets.pop()])
            return (
                sympy.Abs(self.argument_of_function(value), evaluate=bool(value.is_Rational)) if token == "|" else value
            )
        if token in FUNCTION_NAMES:
            return self.call(token)
        if re.match(r"\.?[\d(]", token):
            return _number(token)
        if token[0].isalpha():
            return _CONSTANTS.get(token) or sympy.Symbol(token)
        raise Unreadable

    def call(self, name: str) -> Expr:
        if name in _ROOTS:
            return self.raised(self.atom() if self.peek() in _CLOSING else self.signed(), Rational(1, _ROOTS[name]))
        if name == "root":  # the cleaner's root(3, 8)
            self.expect("(")
            order = self.sum()
            self.expect(",")
            self.tokens.insert(0, "(")
            return self.raised(self.atom(), _divided(sympy.S.One, order))
        base = self.atom() if name == "log" and self.skip("_") else Rational(10)
        exponent = self.atom() if self.skip("^") else sympy.S.One
        if not (exponent.is_Integer and exponent > 0):  # sin^-1 is no reciprocal
            raise Unreadable
        is_bracketed = self.peek() in _CLOSING
        argument = self.atom() if is_bracketed else self.power()
        while not is_bracketed and self.is_at_factor() and self.peek() not in FUNCTION_NAMES:
            argument *= self.power()
        if name in ("sin", "cos", "tan") and argument.is_Rational:  # in degrees or in radians
            raise Unreadable
        if name in ("ln", "log") and any(number.is_Rational and number <= 0 for number in (argument, base)):
            raise Unreadable
        argument = self.argument_of_function(argument)
        if name == "log":
            logs = [sympy.log(number, evaluate=False) for number in (argument, self.argument_of_function(base))]
            return self.raised(_divided(*logs), exponent)
        return self.raised(_FUNCTIONS[name](argument, evaluate=False), exponent)

    def argument_of_function(self, argument: Expr) -> Expr:
        """SymPy reasons about functions of functions for a time that has no bound in their size."""
        self.functions += 1
        if self.functions > MAX_FUNCTIONS or argument.has(sympy.sin, sympy.cos, sympy.tan, sympy.log):
            raise TooLarge
        if argument.has(sympy.I) and not argument.is_number:
            raise Unreadable
        return _checked(argument)

    def raised(self, base: Expr, exponent: Expr) -> Expr:
        base, exponent = _checked(base), _checked(exponent)
        if base == 0 and not exponent.is_positive:
            raise Unreadable
        if not exponent.is_Rational:
            is_tower = any(map(has_variable_power, (base, exponent))) or exponent.atoms(sympy.Function)
            if is_tower or _bits_of_power(base, exponent) > MAX_BITS:
                raise TooLarge
            return base**exponent
        self.root_orders *= exponent.q
        if _bits(base) * abs(exponent) > MAX_BITS or self.root_orders > MAX_PRODUCT_OF_ROOT_ORDERS:
            raise TooLarge
        if exponent.q > 1 and _bits(base) > MAX_ROOT_BITS:
            raise TooLarge
        if exponent.q % 2 and base.is_Rational and base < 0:  # at school, the cube root of -8 is -2
            return (-1) ** (exponent.p % 2) * (-base) ** exponent
        return base**exponent

    def is_at_factor(self) -> bool:
        """Whether a factor follows without a sign of multiplication. A number cannot: x2 may mean x^2."""
        token = self.peek()
        if token == "|":
            return "|" not in self.open_brackets
        return token in _CLOSING or token[:1].isalpha()

    def peek(self) -> str:
        return self.tokens[0] if self.tokens else ""

    def take(self) -> str:
        if not self.tokens:
            raise Unreadable
        return self.tokens.pop(0)

    def skip(self, token: str) -> bool:
        return self.peek() == token and bool(self.take())

    def expect(self, token: str) -> None:
        if not self.skip(token):
            raise Unreadable


def _number(token: str) -> Rational:
    """A whole number, a decimal, a mixed number, or a repeating decimal such as 0.1(6)."""
    if "/" in token:
        whole, above, below = map(int, re.split("[ /]", token))
        return whole + _divided(Rational(above), Rational(below))
    fixed, _, block = token.removesuffix(")").partition("(")
    value = Fraction(f"0{fixed}")
    if block:
        value += Fraction(int(block), (10 ** len(block) - 1) * 10 ** len(fixed.partition(".")[2]))
    return Rational(value.numerator, value.denominator)


def _divided(dividend: Expr, divisor: Expr) -> Expr:
    if divisor == 0:
        raise Unreadable
    return dividend / divisor


def _checked(value: Expr) -> Expr:
    if _bits(value) > MAX_BITS:
        raise TooLarge
    if not value.is_Rational and value.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo):
        raise Unreadable
    return value


def has_variable_power(value: Expr) -> bool:
    return bool(value.atoms(sympy.exp)) or any(not power.exp.is_Rational for power in value.atoms(sympy.Pow))


def _bits(value: Expr) -> float:
    """About how many bits the value takes to write out, with small numbers for its variables."""
    if value.is_Rational:
        return math.log2(max(abs(value.p), value.q, 2))
    if value.is_Pow or isinstance(value, sympy.exp):
        base, exponent = value.as_base_exp()
        return _bits(base) * abs(float(exponent)) if exponent.is_Rational else _bits_of_power(base, exponent)
    if value.is_Add:
        return max(map(_bits, value.args)) + math.log2(len(value.args))
    return sum(map(_bits, value.args)) or 2


def _bits_of_power(base: Expr, exponent: Expr) -> float:
    """The largest size of a power such as 1.05^(12t), at the points where it will be compared."""
    points = (*POSITIVE_POINTS, *SIGNED_POINTS) if base.free_symbols | exponent.free_symbols else (0,)
    sizes = [2.0]
    for point in points:
        below, above = value_at(base, point), value_at(exponent, point)
        if below is None or above is None or not 1e-100 < abs(complex(below)) < 1e100:
            raise Unreadable
        sizes.append(abs(complex(above)) * max(abs(math.log2(abs(complex(below)))), 0.1))
    return max(sizes)
