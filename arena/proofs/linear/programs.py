"""The worst case of a trace as a semidefinite program, and an upper bound on its value, checked in exact arithmetic.

With multipliers λ ≥ 0, let S = Σ λ · constraint - objective. For every legal Gram matrix X,

    objective ≤ Σ λ · limit - ⟨S, X⟩.

If S is positive semidefinite, the last term can be dropped. A solver's S is only nearly so. For any matrix L, put
E = S - L Lᵀ. Then ⟨S, X⟩ ≥ ⟨E, X⟩ ≥ Σᵢ (Eᵢᵢ - Σⱼ≠ᵢ |Eᵢⱼ|) Xᵢᵢ, and each Xᵢᵢ lies in [0, 1]. So any λ and any L give
a true bound, and only how low it is depends on floating point.
"""

import functools
import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import attrs
import numpy as np
from sympy import Expr, Rational

from ...kernels import Array
from ..exact.terms import ZERO, remembered
from .traces import Trace
from .vectors import Constraint, Product, U, interpolation, multiples, needed, optimality, vectors_in

PADDING = 1 + Fraction(1, 2**40)  # a radius is a rounded figure, and a legal move may be a few bits past it


class Quadratic(NamedTuple):
    """A constant plus a sum of inner products. If u is unbounded, the worst u lies within `comparator_radius`."""

    constant: Fraction = Fraction(0)
    products: Sequence[Product] = ()
    comparator_radius: float | None = None


@attrs.frozen(eq=False)
class Program:
    """Maximise the sum of the `objective`'s products, less `constant`, over all vectors that meet the constraints.

    Its matrices have a row for each unknown vector in `radii`, divided by its radius, so no diagonal entry exceeds 1.
    """

    objective: Sequence[Product]
    constant: Fraction
    constraints: Sequence[Constraint]
    radii: dict[Expr, Fraction]

    @classmethod
    def of(cls, trace: Trace, t: int, bound: Quadratic, playable: bool = False) -> "Program":
        """For the regret after round t, less the bound. If `playable`, curved losses are only the quadratic ones."""
        queries = needed(trace.queries, trace.played[:t])
        points = [ZERO, U, *(query.answer for query in queries)]
        objective = [(-left, right) for left, right in bound.products]
        constraints = [each for each in optimality(queries, points) if each.left != 0]
        mu, smooth = (
            Rational(trace.curvature[0]),
            Rational(trace.curvature[1]) if trace.curvature[1] < math.inf else None,
        )
        for k, (played, gradient) in enumerate(zip(trace.played[:t], trace.gradients, strict=False)):
            is_quadratic, gap = playable or mu in (0, smooth), played - U
            at_u = gradient - gap * mu if is_quadratic else trace.slopes_at_u[k]
            regret, curved = interpolation(gradient, at_u, gap, mu, smooth)
            objective, constraints = objective + regret, constraints + curved
            slopes = [gradient + (point - played) * mu for point in points] if mu and is_quadratic else []
            constraints += [Constraint(each, each, Rational(trace.gradient_bound) ** 2) for each in slopes]
        used = set(vectors_in(side for each in (*objective, *constraints) for side in each))
        given = trace.radii | {U: bound.comparator_radius or trace.reach}
        radii = {vector: Fraction(radius) * PADDING for vector, radius in given.items() if vector in used}
        lengths = [Constraint(vector, vector, Rational(radius**2)) for vector, radius in radii.items()]
        return cls(objective, bound.constant, lengths + constraints, radii)

    def exact_matrix(self, products: Iterable[tuple[Fraction, Expr, Expr]]) -> Array:
        """The symmetric matrix, of fractions, of Σ weight · ⟨left, right⟩."""
        places, radii = {vector: k for k, vector in enumerate(self.radii)}, np.array(list(self.radii.values()))
        entries = np.zeros((len(radii),) * 2, object)
        for weight, left, right in products:
            for column, b in _fractions(right).items():
                scaled = weight * b
                for row, a in _fractions(left).items():
                    entries[places[row], places[column]] += a * scaled
        return np.asarray((entries + entries.T) * np.outer(radii, radii) / 2)

    def rows(self, vectors: Iterable[Expr]) -> Array:
        rows = [[weights.get(vector, 0) for vector in self.radii] for weights in map(_fractions, vectors)]
        return np.asarray(np.array(rows, float) * np.array(list(self.radii.values()), float))

    @functools.cached_property
    def objective_matrix(self) -> Array:
        left, right = map(self.rows, zip(*self.objective, strict=True))
        return np.asarray((left.T @ right + right.T @ left) / 2)

    def implied_bound(self, multipliers: Array) -> Fraction | float:
        if multipliers.shape != (len(self.constraints),) or not ((multipliers >= 0) & (multipliers < math.inf)).all():
            return math.inf
        weighted = [(Fraction(w), each) for w, each in zip(multipliers, self.constraints, strict=True) if w]
        products = [(weight, each.left, each.right) for weight, each in weighted]
        slack = self.exact_matrix(products + [(Fraction(-1), left, right) for left, right in self.objective])
        residual = slack - _square_below(slack.astype(float))
        shortfall = sum(max(np.abs(row).sum() - abs(row[k]) - row[k], 0) for k, row in enumerate(residual))
        limits = sum(weight * Fraction(each.limit.p, each.limit.q) for weight, each in weighted)
        return Fraction(limits + shortfall - self.constant)


@remembered
def _fractions(vector: Expr) -> dict[Expr, Fraction]:
    return {unknown: Fraction(weight.p, weight.q) for unknown, weight in multiples(vector).items()}


def _square_below(matrix: Array) -> Array:
    """L Lᵀ, exactly, for an L that brings it near the matrix. Half of any margin stays over, to absorb rounding."""
    values, vectors = np.linalg.eigh(matrix)
    factor = vectors * np.sqrt(np.maximum(values - max(values[0], 0.0) / 2, 0.0))
    unit = np.abs(factor).max() / 2**60 or 1.0
    whole = np.rint(factor / unit).astype(np.int64).astype(object)
    return np.asarray(whole @ whole.T * Fraction(unit) ** 2)


@attrs.frozen(eq=False)
class Certificate:
    """The `multipliers`, one for each constraint, show that the `program`'s value is at most `bound`."""

    program: Program = attrs.field(repr=False)
    multipliers: Array = attrs.field(repr=False)
    bound: float

    @classmethod
    def of(cls, program: Program, multipliers: Array) -> "Certificate":
        rounded = float(exact := program.implied_bound(multipliers))
        return cls(program, multipliers, rounded if rounded >= exact else math.nextafter(rounded, math.inf))

    def check(self) -> bool:
        return self.program.implied_bound(self.multipliers) <= self.bound


def seconds_to_solve(trace: Trace, t: int) -> float:
    """Roughly. Each step of the solver factors a dense matrix, with a row for each unknown and each constraint."""
    points = len(needed(trace.queries, trace.played[:t]))
    size = 1 + t + len(trace.hints[:t]) + len(trace.slopes_at_u[:t]) + points
    return 0.01 + (size * (size + 3) / 2 + points * (points + 1)) ** 3 / 1e9
