"""Comparing expressions, equations and inequalities by their values at fixed points."""

from collections.abc import Iterable

import sympy
from sympy import Expr

from mathtag.tasks.answers.equivalence.expressions import has_variable_power
from mathtag.tasks.answers.equivalence.sampling import (
    DIGITS,
    FAR_POINTS,
    POSITIVE_POINTS,
    SIGNED_POINTS,
    is_close,
    value_at,
)
from mathtag.tasks.answers.equivalence.values import Equation, Inequality, Verdict

MIN_POINTS = 3
_OTHER_VARIABLES = Verdict(None, "it uses other variables")


def compare_expressions(answer: Expr, reference: Expr) -> Verdict:
    if answer == reference:
        return Verdict(True, "the same expression")
    if _has_other_variables(answer, reference):
        return _OTHER_VARIABLES
    positive = [is_close(*pair) for pair in _values(answer, reference, POSITIVE_POINTS)]
    if False in positive:
        return Verdict(False, "another expression")
    others = [is_close(*pair) for pair in _values(answer, reference, _further_points(answer, reference))]
    if False in others:
        if (
            _has_roots(answer, reference) and True in positive + others
        ):  # textbooks often assume that variables are positive
            return Verdict(None, "equal only for some values of the variables")
        return Verdict(False, "another expression")
    if len(positive + others) < MIN_POINTS:
        return Verdict(None, "the expressions are defined in too few places")
    return Verdict(True, "an equivalent expression")


def compare_equations(answer: Equation, reference: Equation) -> Verdict:
    said, wanted = answer.left - answer.right, reference.left - reference.right
    if {answer.left, answer.right} == {reference.left, reference.right}:
        return Verdict(True, "the same equation")
    if _has_other_variables(said, wanted):
        return _OTHER_VARIABLES
    said, wanted = said.as_numer_denom()[0], wanted.as_numer_denom()[0]
    if _constant_factor(said, wanted) is not None:
        return Verdict(True, "an equivalent equation")
    if degree(said) and degree(said) == degree(wanted) and not _is_zero(said) and not _is_zero(wanted):
        return Verdict(False, "another equation")
    return Verdict(None, "the equations cannot be compared")


def compare_inequalities(answer: Inequality, reference: Inequality) -> Verdict:
    said, wanted = answer.larger - answer.smaller, reference.larger - reference.smaller
    if answer == reference:
        return Verdict(True, "the same inequality")
    if not (said.free_symbols and wanted.free_symbols):
        if {answer.smaller, answer.larger} == {reference.smaller, reference.larger}:
            return Verdict(False, "another sign of comparison")
        return Verdict(None, "it compares other numbers")
    if _has_other_variables(said, wanted):
        return _OTHER_VARIABLES
    factor = _constant_factor(said, wanted)
    if factor is not None and factor.is_real:
        is_same = bool(factor > 0) and answer.is_strict == reference.is_strict
        return Verdict(is_same, "an equivalent inequality" if is_same else "another sign of comparison")
    if degree(said) == degree(wanted) == 1:
        return Verdict(False, "another inequality")
    return Verdict(None, "the inequalities cannot be compared")


def degree(value: Expr) -> int | None:
    """A polynomial's degree as it is written, which takes no expanding. None for anything else."""
    if not value.free_symbols or value.is_Symbol:
        return int(value.is_Symbol)
    if value.is_Pow and value.exp.is_Integer and value.exp > 0:
        parts = [degree(value.base)] * int(value.exp)
    elif value.is_Add or value.is_Mul:
        parts = list(map(degree, value.args))
    else:
        return None
    known = [part for part in parts if part is not None]
    if len(known) < len(parts):
        return None
    return max(known) if value.is_Add else sum(known)


def _has_other_variables(answer: Expr, reference: Expr) -> bool:
    """A student may choose n where the reference has x."""
    return bool(answer.free_symbols - reference.free_symbols and reference.free_symbols - answer.free_symbols)


def _has_roots(*values: Expr) -> bool:
    return any(
        value.has(sympy.log) or any(not power.exp.is_Integer for power in value.atoms(sympy.Pow)) for value in values
    )


def _further_points(*values: Expr) -> list[int]:
    """Polynomials that agree at a few positive points agree everywhere. Roots and absolute values need not."""
    if all(degree(value) is not None for value in values):
        return []
    grows_fast = any(map(has_variable_power, values))
    has_corners = _has_roots(*values) or any(value.has(sympy.Abs) for value in values)
    return [*SIGNED_POINTS, *(FAR_POINTS if has_corners and not grows_fast else ())]


def _values(answer: Expr, reference: Expr, points: Iterable[int]) -> list[tuple[Expr, Expr]]:
    """Both values, at the points where both are defined. Complex values count only if the text has an i."""
    is_complex = answer.has(sympy.I) or reference.has(sympy.I)
    pairs = [(value_at(answer, point), value_at(reference, point)) for point in points]
    return [pair for pair in pairs if all(value is not None and (is_complex or value.is_real) for value in pair)]


def _is_zero(value: Expr) -> bool:
    return all(is_close(*pair) for pair in _values(value, sympy.S.Zero, POSITIVE_POINTS))


def _constant_factor(answer: Expr, reference: Expr) -> Expr | None:
    """The number, not zero, that turns the reference into the answer."""
    pairs = _values(answer, reference, [*POSITIVE_POINTS, *_further_points(answer, reference)])
    if len(pairs) < MIN_POINTS or any(is_close(value, sympy.S.Zero) for pair in pairs for value in pair):
        return None
    first, *others = [(said / wanted).evalf(DIGITS) for said, wanted in pairs]
    return first if all(is_close(first, other) for other in others) else None
