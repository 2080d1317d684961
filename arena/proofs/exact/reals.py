"""Arithmetic on terms, which keeps track of what each result needs in order to be defined."""

import functools
import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import attrs
import numpy as np
import sympy
from numpy.typing import NDArray
from sympy import Add, Expr, Rational, Symbol, exp, log

from .terms import HIGHEST_POWER, ONE, ZERO, Branch, Fact, If, IfZero, Unfit

Reals = NDArray[Any]  # of Real

LARGEST_TERM, MOST_BITS = 50_000, 4000
INDEX = Symbol("u")  # the one comparator's, in a proof for every d
FALSE = Fact(-ONE)
TOO_LARGE = "its numbers are too large"


@attrs.frozen
class Real:
    """A branch passes on what it `needs` only if that side is taken. What it needs `always` is due in any case."""

    term: Expr
    needs: frozenset[Fact] = frozenset()
    always: frozenset[Fact] = frozenset()
    size: int = 1

    @property
    def is_infinite(self) -> bool:
        return self.term is sympy.oo or self.term is sympy.S.NegativeInfinity

    def __add__(self, other: "Real") -> "Real":
        return made(operator.add, self, other)

    def __sub__(self, other: "Real") -> "Real":
        return made(operator.sub, self, other)

    def __mul__(self, other: "Real") -> "Real":
        return made(operator.mul, self, other)

    def __truediv__(self, other: "Real") -> "Real":
        return made(operator.truediv, self, other, need=Fact(other.term, "!="))

    def __neg__(self) -> "Real":
        return made(operator.neg, self)

    def __pow__(self, power: "Real") -> "Real":
        if not power.term.is_Rational or max(abs(power.term.p), power.term.q) > HIGHEST_POWER:
            return exponential(power * logarithm(self))
        _check_digits(self.term, power.term)
        if power.term.is_Integer:
            return made(operator.pow, self, power, need=Fact(self.term, "!=") if power.term < 0 else None)
        return made(operator.pow, self, power, need=Fact(self.term, ">" if power.term < 0 else ">="))


NO, YES = Real(ZERO), Real(ONE)


def made(function: Callable[..., Expr], *parts: Real, need: Fact | None = None) -> Real:
    needs = frozenset().union(*(part.needs for part in parts))
    if need and not need.is_plainly(True):
        needs |= {FALSE if need.is_plainly(False) else need}
    if (size := 1 + sum(part.size for part in parts)) > LARGEST_TERM:
        raise Unfit("its formulas are too long")
    term = ZERO if FALSE in needs else function(*(part.term for part in parts))
    return Real(term, needs, frozenset().union(*(part.always for part in parts)), size if term.args else 1)


def number(value: float) -> Real:
    """A float stands for the short fraction or decimal that rounds to it, if there is one, and otherwise for itself."""
    if not math.isfinite(value):
        return Real(ZERO if math.isnan(value) else sympy.S(value), frozenset([FALSE]))
    if value == math.e:
        return Real(sympy.E)
    readings = [Fraction(value).limit_denominator(10**5), Fraction(f"{value:.12g}")] if value % 1 else []
    return Real(Rational(next((each for each in readings if float(each) == value), Fraction(value))))


def _check_digits(base: Expr, power: Rational) -> None:
    """SymPy works out a power of a fraction at once, however long that takes."""
    fraction = base.as_coeff_Mul()[0]
    if fraction.is_Rational and (abs(fraction.p * fraction.q).bit_length() - 1) * abs(power) > MOST_BITS:
        raise Unfit(TOO_LARGE)


def exponential(a: Real) -> Real:
    for weight, rest in (each.as_coeff_Mul() for each in Add.make_args(a.term)):
        if isinstance(rest, log):
            _check_digits(rest.args[0], weight)
    return made(exp, a)


def logarithm(a: Real) -> Real:
    return made(log, a, need=Fact(a.term, ">"))


def branch(kind: type[Branch], test: Real, first: Real, second: Real) -> Real:
    if test.term.is_Rational and not test.needs | test.always:
        return first if kind(test.term, ONE, ZERO) else second
    guarded = {Fact(kind(test.term, term, ONE), relation) for term, relation in first.needs}
    guarded |= {Fact(kind(test.term, ONE, term), relation) for term, relation in second.needs}
    sides = (Real(ZERO if FALSE in x.needs else x.term, always=x.always, size=x.size) for x in (first, second))
    whole = made(kind, test, *sides)
    return attrs.evolve(whole, needs=whole.needs | guarded)


def select(truth: Real, first: Real, second: Real) -> Real:
    if not isinstance(truth.term, Branch):
        return branch(If, truth, first, second)
    test, *sides = truth.term.args
    results = (select(Real(side), first, second) for side in sides)
    return made(lambda term, _: term, branch(type(truth.term), Real(test, size=truth.size), *results), truth)


def above(a: Real, b: Real) -> Real:
    """Whether a > b. Infinity may be compared, though nothing can be worked out from it."""
    if a.is_infinite or b.is_infinite:
        is_above = a.term != b.term and (a.term == sympy.oo or b.term == -sympy.oo)
        return made(lambda *_: ONE if is_above else ZERO, *(each for each in (a, b) if not each.is_infinite))
    return NO if b.term == INDEX and a == NO else branch(If, a - b, YES, NO)


def equal(a: Real, b: Real) -> Real:
    if a.is_infinite or b.is_infinite:
        return YES - above(a, b) - above(b, a)
    return branch(IfZero, a - b, YES, NO)


def negation(a: Real) -> Real:
    return select(a, NO, YES)


def extreme(sign: int, a: Real, b: Real) -> Real:
    """The greater if the sign is 1. It is not a number if either isn't."""
    chosen = select(above(a, b) if sign > 0 else above(b, a), a, b)
    return chosen if a.is_infinite or b.is_infinite else attrs.evolve(chosen, needs=a.needs | b.needs)


# By JAX's names for them.
OPERATIONS: dict[str, Callable[..., Real]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "pow")},
    "div": operator.truediv,
    "square": lambda a: a * a,
    "sqrt": lambda a: a ** number(0.5),
    "rsqrt": lambda a: a ** number(-0.5),
    "exp": exponential,
    "exp2": lambda a: number(2) ** a,
    "expm1": lambda a: exponential(a) - YES,
    "log": logarithm,
    "log1p": lambda a: logarithm(YES + a),
    "lgamma": lambda a: made(sympy.loggamma, a, need=Fact(a.term, ">")),
    "logistic": lambda a: made(lambda z: 1 / (1 + exp(-z)), a),
    "tanh": lambda a: made(lambda z: 2 / (1 + exp(-2 * z)) - 1, a),
    "abs": lambda a: extreme(1, a, -a),
    "sign": lambda a: above(a, NO) - above(NO, a),
    "max": functools.partial(extreme, 1),
    "min": functools.partial(extreme, -1),
    "gt": above,
    "lt": lambda a, b: above(b, a),
    "ge": lambda a, b: negation(above(b, a)),
    "le": lambda a, b: negation(above(a, b)),
    "eq": equal,
    "ne": lambda a, b: negation(equal(a, b)),
    "is_finite": lambda a: NO if a.is_infinite else made(lambda _: ONE, a),
    "not": negation,
    "and": lambda a, b: select(a, b, NO),
    "or": lambda a, b: select(a, YES, b),
    "select_n": lambda truth, second, first: select(truth, first, second),
    "copy": lambda a: a,
    "stop_gradient": lambda a: a,
}


def entrywise(function: Callable[..., object], *arrays: object) -> Reals:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


def terms_of(array: Reals) -> tuple[Expr, ...]:
    return tuple(each.term for each in array.flat)
