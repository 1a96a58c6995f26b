"""Comparing two numbers, and telling a rounded one from a wrong one."""

import math
import re
from fractions import Fraction

from sympy import Expr, pi

from mathtag.tasks.answers.equivalence.sampling import is_same_number, value_at
from mathtag.tasks.answers.equivalence.values import Quantity, Verdict

# Fewer digits than this are too rough to pass for a rounding: 0.3 is not 1/3.
MIN_ROUNDED_DIGITS = 2
# The error of 3.14 or 22/7 for π, with room for rounding the result.
PI_TOLERANCE = 0.0008

ANOTHER_NUMBER = Verdict(False, "another number", False)

_DECIMAL = re.compile(r"-? ?(\d*)(?:\.(\d+))?")
_REPEATING = re.compile(r"\.\d*\(")
_SCIENTIFIC = re.compile(r"-?[\d.]+ ?\* ?10 ?\^ ?\(?[-+]?\d+\)?")
_OPERATION = re.compile(r"[\d)] ?[-+*÷] ?[-\d(.]")


def compare_numbers(answer: Quantity, reference: Quantity) -> Verdict:
    """Compare the values alone. A teacher may or may not accept a rounding, so that gets a reason and no verdict."""
    if is_same_number(answer.value, reference.value):
        is_unfinished = _is_calculation(answer) or _is_calculation(reference)
        if is_unfinished and _operands(answer) != _operands(reference):
            return Verdict(None, "the same value, but one is a calculation that the other is not", True)
        return Verdict(True, "equal", True)
    said, wanted = _real(answer.value), _real(reference.value)
    if said is None or wanted is None:
        return ANOTHER_NUMBER
    # To write that digits repeat is to claim the exact value.
    is_exact = bool(_REPEATING.search(f"{answer.written} {reference.written}"))
    places, digits = _precision(answer.written)
    if digits and abs(said) == _rounded(wanted, places) and said * wanted > 0:
        is_passable = digits >= MIN_ROUNDED_DIGITS and not is_exact
        precision = f"{places} decimal place{'s' * (places > 1)}" if places else "a whole number"
        return Verdict(None if is_passable else False, f"the reference rounded to {precision}", False)
    zeros = len(answer.written) - len(answer.written.rstrip("0"))
    if digits and not places and zeros and said * wanted > 0 and abs(said) == _rounded(wanted, -zeros):
        return Verdict(False, f"the reference rounded to the nearest {10**zeros:,}", False)
    if places and said == Fraction(math.trunc(wanted * 10**places), 10**places):
        return Verdict(None if digits > 2 and not is_exact else False, "the reference cut off, not rounded", False)
    places, digits = _precision(reference.written)
    if places and digits >= MIN_ROUNDED_DIGITS and not is_exact and said * wanted > 0:
        is_cut_off = digits > 2 and wanted == Fraction(math.trunc(said * 10**places), 10**places)
        if is_cut_off or abs(wanted) == _rounded(said, places):
            return Verdict(None, "the reference is this answer rounded", False)
    if answer.value.has(pi) != reference.value.has(pi) and abs(said - wanted) < PI_TOLERANCE * abs(wanted):
        return Verdict(None, "equal with a rounded value of π", False)
    return Verdict(False, "the opposite sign", False) if said == -wanted else ANOTHER_NUMBER


def _is_calculation(number: Quantity) -> bool:
    """3 + 4 is one. Scientific notation and exact forms such as 1 + sqrt(2) are not."""
    is_plain = number.value.is_Rational and not _SCIENTIFIC.fullmatch(number.written)
    return bool(is_plain and _OPERATION.search(number.written))


def _operands(number: Quantity) -> list[str]:
    return sorted(re.findall(r"[\d.]+", number.written))


def _precision(written: str) -> tuple[int, int]:
    """The decimal places and significant digits of a plain decimal. Any other number has none."""
    decimal = _DECIMAL.fullmatch(written)
    if not decimal:
        return 0, 0
    whole, fraction = decimal.groups("")
    return len(fraction), len((whole + fraction).lstrip("0"))


def _rounded(number: Fraction, places: int) -> Fraction:
    """The number's size, with halves rounded up, as at school."""
    step = Fraction(10) ** -places
    return math.floor(abs(number) / step + Fraction(1, 2)) * step


def _real(value: Expr) -> Fraction | None:
    if value.is_Rational:
        return Fraction(value.p, value.q)
    number = value_at(value)
    return Fraction(float(number)) if number is not None and number.is_real and abs(number) < 1e300 else None
