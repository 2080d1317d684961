"""Formulas in the round t, the horizon T and the reach ρ, and their signs throughout a region of those."""

import contextlib
import functools
from fractions import Fraction

import sympy
from sympy import Expr

from .algebra import algebra_of
from .solver import FARTHEST, follows
from .terms import HIGHEST_POWER, ONE, Fact, Unfit, needs

t, T, RHO = sympy.symbols("t T rho", positive=True)
Region = tuple[Fact, ...]

SECONDS = 4.0  # of the processor, for one sign
ROUNDING = 1e-14


def region(start: int | None, radius: Expr | None) -> Region:
    """Every horizon and reach, with every round from `start` on if one is given."""
    rounds = [T - 1] if start is None else [t - start, T - t]
    return (*map(Fact, rounds), Fact(RHO, ">"), Fact((radius or 1) - RHO))


def meant(value: float | Expr) -> Expr:
    """The simple fraction, or the root of one, that rounds to this float. Failing that, the float's own digits."""
    if not isinstance(value, int | float):
        return value
    for power in (1, 2) if 1e-100 < abs(value) < 1e100 else ():
        near = sympy.Rational(Fraction(abs(value) ** power).limit_denominator(10**4))
        if abs(float(near) - abs(value) ** power) <= ROUNDING * abs(value) ** power and near < 10**6:
            return sympy.root(near, power) if value > 0 else -sympy.root(near, power)
    return sympy.Rational(str(value + 0))


def tidy(formula: Expr) -> Expr:
    """It is 0 whenever that follows from multiplying out."""
    if formula.is_Rational:
        return formula
    top, bottom = sympy.fraction(sympy.together(formula))
    return sympy.factor(sympy.expand(top) / sympy.expand(bottom))


def always(fact: Fact, where: Region) -> bool:
    """Whether it is defined and holds, at all real numbers in the region. If in doubt, it is not."""
    return all(_holds(each, where) for each in (*needs(fact.term), fact))


def is_continuous(formula: Expr, where: Region) -> bool:
    """Whether it is made of arithmetic, roots and logarithms of t, T and ρ, and is defined throughout the region."""
    return _is_plain(formula) and all(_holds(need, where) for need in needs(formula))


def _is_plain(formula: Expr) -> bool:
    if formula.is_Pow:
        power = formula.exp
        return power.is_Rational and max(abs(power.p), power.q) <= HIGHEST_POWER and _is_plain(formula.base)
    if isinstance(formula, sympy.Add | sympy.Mul | sympy.log):
        return all(map(_is_plain, formula.args))
    return formula.is_Rational or formula in (t, T, RHO)


@functools.lru_cache(maxsize=4096)
def _holds(fact: Fact, where: Region) -> bool:
    if fact.term.is_Rational:
        return fact.is_plainly(True)
    algebra = algebra_of(where, ONE)
    with contextlib.suppress(Unfit):
        return algebra.shows(fact) or bool(follows(fact, algebra, FARTHEST, SECONDS))
    return False
