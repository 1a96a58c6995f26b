"""The values of expressions at fixed points. Unlike simplifying, this takes time by an expression's size."""

from functools import lru_cache
from random import Random

from sympy import Expr, Float, Rational

# Numbers have at most 150 digits (`expressions.MAX_BITS`), so a real difference lies far above the rounding errors.
DIGITS = 400
_TOLERANCE = Float("1e-200")

POSITIVE_POINTS = range(4)
SIGNED_POINTS = range(4, 10)
# Far from zero, to reach both sides of |x - 50|, and the domain of sqrt(x - 50).
FAR_POINTS = range(10, 18)


def value_at(expression: Expr, point: int = 0) -> Expr | None:
    """The expression's value, which may be complex. None where it is undefined."""
    values = {symbol: _coordinate(symbol.name, point) for symbol in expression.free_symbols}
    try:
        value = expression.xreplace(values).evalf(DIGITS)
    except ZeroDivisionError:
        return None
    return value if value.is_finite else None


def is_close(first: Expr, second: Expr) -> bool:
    """Whether two results of `value_at` are the same number."""
    scale = max(1, *map(abs, first.as_real_imag()))
    return all(abs(part) < _TOLERANCE * scale for part in (first - second).expand().as_real_imag())


def is_same_number(first: Expr, second: Expr) -> bool:
    if first == second or (first.is_Rational and second.is_Rational):
        return bool(first == second)
    values = value_at(first), value_at(second)
    return None not in values and is_close(*values)


@lru_cache(maxsize=2048)
def _coordinate(variable: str, point: int) -> Float:
    random = Random(f"{variable} {point}")
    size = Rational(random.randrange(3 * 10**11, 3 * 10**12), 10**12 + 39)
    if point in FAR_POINTS:
        size *= 10 ** (1 + (point - FAR_POINTS.start) // 2)
    is_negative = point not in POSITIVE_POINTS and (point + ord(variable[0]) * (point // 2)) % 2
    return Float(-size if is_negative else size, DIGITS)
