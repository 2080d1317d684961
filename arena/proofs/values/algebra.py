"""A normal form that suits intervals: polynomials with rational coefficients, in variables and in functions.

Every rewriting here is an identity over the reals, wherever its input is defined. Together they give equal things one
form often enough that a shift of all the totals, say, is seen to cancel.
"""

import functools
import hashlib
import math
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import attrs

from ...errors import CannotPlay

MOST_TERMS = 2000


class Atom(NamedTuple):
    """A variable, or a function of the `argument`. Deeper atoms sort later."""

    depth: int
    name: str
    argument: "Expression"

    @property
    def alone(self) -> "Expression":
        return Expression.of([((self,), Fraction(1))])


Monomial: TypeAlias = tuple[Atom, ...]  # deepest first


@attrs.frozen(order=True, slots=False)
class Expression:
    terms: Mapping[Monomial, Fraction] = attrs.field(eq=False, order=False)  # the leading one first
    key: bytes

    @classmethod
    def of(cls, terms: Iterable[tuple[Monomial, Fraction]]) -> "Expression":
        summed: dict[Monomial, Fraction] = {}
        for monomial, weight in terms:
            summed[monomial] = summed.get(monomial, 0) + weight
        kept = sorted(((monomial, weight) for monomial, weight in summed.items() if weight), reverse=True)
        if len(kept) > MOST_TERMS or any(weight.denominator.bit_length() > 9000 for _, weight in kept):
            raise CannotPlay("one round's formula is too large")
        text = [([(atom.name, atom.argument.key) for atom in monomial], weight) for monomial, weight in kept]
        return cls(dict(kept), hashlib.sha256(repr(text).encode()).digest())

    @functools.cached_property
    def atoms(self) -> frozenset[Atom]:
        """At any depth."""
        top = frozenset(atom for monomial in self.terms for atom in monomial)
        return top.union(*(atom.argument.atoms for atom in top))

    @property
    def variables(self) -> set[Atom]:
        return {atom for atom in self.atoms if atom.depth <= 0}

    @property
    def constant(self) -> Fraction | None:
        return None if any(self.terms) else self.terms.get((), Fraction(0))

    @property
    def leading(self) -> tuple[Monomial, Fraction]:
        return next(iter(self.terms.items()))

    def __add__(self, other: "Expression") -> "Expression":
        return Expression.of([*self.terms.items(), *other.terms.items()])

    def __neg__(self) -> "Expression":
        return self.scaled(-1)

    def __sub__(self, other: "Expression") -> "Expression":
        return self + -other

    def __mul__(self, other: "Expression") -> "Expression":
        """A product of two sums isn't expanded, since its intervals would be wider."""
        if len(self.terms) > 1 and len(other.terms) > 1:
            return bracket(self).expanded(bracket(other))
        return self.expanded(other)

    def scaled(self, factor: Fraction | int) -> "Expression":
        return Expression.of((monomial, weight * factor) for monomial, weight in self.terms.items())

    def expanded(self, other: "Expression") -> "Expression":
        return Expression.of((_merged(m + n), a * b) for m, a in self.terms.items() for n, b in other.terms.items())

    def quotient(self, divisor: "Expression") -> "Expression":
        """One step of long division, by the divisor's leading term."""
        if not divisor.terms:
            return ZERO
        lead, scale = divisor.leading
        rests = ((without(monomial, lead), weight / scale) for monomial, weight in self.terms.items())
        return Expression.of((rest, weight) for rest, weight in rests if rest is not None)

    def less_multiple(self, zero: "Expression") -> "Expression":
        """The same value, wherever `zero` is 0."""
        return self - self.quotient(zero).expanded(zero)


def number(value: float | Fraction) -> Expression:
    return Expression.of([((), Fraction(value))])


ZERO, ONE = number(0), number(1)


def variable(name: str, depth: int = 0) -> Atom:
    return Atom(depth, name, ZERO)


def without(monomial: Monomial, factors: Monomial) -> Monomial | None:
    rest = list(monomial)
    for atom in factors:
        if atom not in rest:
            return None
        rest.remove(atom)
    return tuple(rest)


def _merged(atoms: Monomial) -> Monomial:
    if len(powers := [atom.argument for atom in atoms if atom.name == "exp"]) > 1:
        atoms = (*(atom for atom in atoms if atom.name != "exp"), *exp(sum(powers, ZERO)).leading[0])
    return tuple(sorted(atoms, reverse=True))


def _call(name: str, z: Expression) -> Expression:
    return Atom(1 + max([0, *(atom.depth for atom in z.atoms)]), name, z).alone


def _without_exp(z: Expression) -> tuple[Expression, Expression]:
    """(a, rest) with z = exp(a) · rest, where some term of the rest has no exp."""
    powers = [next((atom.argument for atom in monomial if atom.name == "exp"), ZERO) for monomial in z.terms]
    return (ZERO, z) if ZERO in powers or not powers else (powers[-1], z * exp(-powers[-1]))


def bracket(z: Expression) -> Expression:
    return z if len(z.terms) < 2 else _call("bracket", z.scaled(1 / z.leading[1])).scaled(z.leading[1])


def exp(z: Expression) -> Expression:
    return ONE if z == ZERO else _call("exp", z)


def log(z: Expression) -> Expression:
    power, rest = _without_exp(z)
    return power if rest == ONE else power + _call("log", rest)


def sqrt(z: Expression) -> Expression:
    return z if z in (ZERO, ONE) else _call("sqrt", z)


def inverse(z: Expression) -> Expression:
    power, rest = _without_exp(z)
    return exp(-power) * (number(1 / rest.constant) if rest.constant else _call("inverse", rest))


def ramp(z: Expression) -> Expression:
    """max(z, 0)."""
    if z.constant is not None:
        return number(max(z.constant, Fraction(0)))
    scale = z.leading[1]
    return _call("ramp", z.scaled(1 / scale)).scaled(abs(scale)) + (z if scale < 0 else ZERO)


def is_positive(z: Expression) -> Expression:
    """A truth value is 1 or 0."""
    z = _without_exp(z)[1]
    return _call("is_positive", z) if z.constant is None else number(z.constant > 0)


def is_zero(z: Expression) -> Expression:
    z = _without_exp(z)[1]
    return _call("is_zero", z) if z.constant is None else number(z.constant == 0)


FUNCTIONS = {each.__name__: each for each in (bracket, exp, log, sqrt, inverse, ramp, is_positive, is_zero)}
TESTS = ("is_positive", "is_zero")


def select(condition: Expression, no: Expression, yes: Expression) -> Expression:
    """Where the two sides are seen to meet, the result holds no test, and so no jump."""
    result, change = no, yes - no
    for monomial, weight in condition.terms.items():
        term = Expression.of([(monomial, weight)]) * change
        if len(monomial) == 1:
            _, name, z = monomial[0]
            if name == "is_zero" and modulo(change, [z]) == ZERO:
                term = ZERO
            elif name == "is_positive" and change.less_multiple(z) == ZERO:
                term = (change.quotient(z) * ramp(z)).scaled(weight)
        result += term
    return result


def _rewritten(
    z: Expression, values: Mapping[Atom, Expression], rule: Callable[[Expression], Expression]
) -> Expression:
    @functools.cache
    def of_atom(atom: Atom) -> Expression:
        return values.get(atom, atom.alone) if atom.depth <= 0 else FUNCTIONS[atom.name](of_sum(atom.argument))

    def of_sum(z: Expression) -> Expression:
        products = (math.prod(map(of_atom, atoms), start=number(weight)) for atoms, weight in rule(z).terms.items())
        return Expression.of(term for product in products for term in product.terms.items())

    return of_sum(z)


def substituted(z: Expression, values: Mapping[Atom, Expression]) -> Expression:
    return _rewritten(z, values, lambda each: each)


def modulo(z: Expression, zeros: list[Expression]) -> Expression:
    """The same value wherever the `zeros` are 0, without their leading terms. They are used in turn."""
    for zero in zeros:
        if zero.terms and z.atoms.issuperset(zero.leading[0]):
            z = _rewritten(z, {}, functools.partial(Expression.less_multiple, zero=zero))
    return z


def cancelled(z: Expression) -> Expression:
    """It uses s · (1/s) = 1, by which normalised weights sum to 1."""
    inverses = sorted((atom for atom in z.atoms if atom.name == "inverse"), reverse=True)
    return modulo(z, [atom.argument * atom.alone - ONE for atom in inverses])
