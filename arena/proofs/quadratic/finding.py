"""Looks for weights at a few sample rounds, and rounds them to fractions. Nothing that comes from here is trusted."""

import itertools
import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np
import sympy
from sympy import Expr

from ...kernels import Array
from ..exact.regions import RHO, T, t
from ..linear.solving import solver_for, triangle
from ..linear.vectors import C, U, vectors_in
from .conditions import Condition, Weights, conditions, regret_and_facts
from .recurrence import Recurrence

SAMPLES = (1, 2, 3, 5, 9, 16, 40, 200, 10**4, 10**6)
DENOMINATORS = (1, 2, 4, 8, 20, 100, 1000, 10**4)
TOLERANCE = 1e-5
TRIES = 40  # in a row, at rounding one weight
MOST_VECTORS = 6  # in the potential
# The powers of the step sizes in the potential and in the facts' weights, and whether Φ has only differences of points.
Family = tuple[Sequence[int], Sequence[int], bool]
FAMILIES: Sequence[Family] = (
    ((-1,), (-1, 1), True),
    ((-1, 0, 1), (-1, 0, 1), True),
    ((-1, 0, 1, 2), (-1, 0, 1, 2), True),
    ((-1, 0, 1), (-2, -1, 0, 1, 2), False),
)
Fixed = Mapping[int, Fraction]


def candidates(recurrence: Recurrence, families: Sequence[Family], deadline: float) -> Iterator[Weights]:
    """Weights that meet the conditions at the samples, from ever more powers of the step sizes."""
    for family in families:
        if time.process_time() > deadline:
            return
        unknowns, weights = _general(recurrence, *family)
        samples = _Samples(recurrence, list(conditions(recurrence, weights)), unknowns)
        if (central := samples.solve({})) is None:
            continue
        ways = _Rounding.short, _Rounding.careful
        for found in filter(None, (way(_Rounding(samples, central, deadline)) for way in ways)):
            values = {unknown: sympy.Rational(found[k]) for k, unknown in enumerate(unknowns)}
            potential = [(weight.xreplace(values), *sides) for weight, *sides in weights.potential]
            yield Weights(potential, *([each.xreplace(values) for each in given] for given in weights[1:]))


def _shapes(formulas: Sequence[Expr]) -> list[Expr]:
    """Their terms, each once and without its fraction."""
    terms = (term for each in formulas for term in sympy.Add.make_args(sympy.expand(each, deep=False)) if term != 0)
    return list(dict.fromkeys(term.as_coeff_Mul()[1] for term in terms))


def _general(
    recurrence: Recurrence, powers: Sequence[int], others: Sequence[int], is_relative: bool
) -> tuple[list[Expr], Weights]:
    """Each weight is an unknown combination of powers of the step sizes, and of the rate at which the bound grows."""
    later, unknowns = recurrence.later, []
    steps = _shapes([vector.diff(each) for vector in later.vectors for each in vectors_in([vector])])
    steps = [step for step in steps if step != 1] or [sympy.S.One]
    own, plain = (_shapes([step**power for step in steps for power in each]) for each in (powers, others))
    if any(each.has(t) for each in own):
        rates = _shapes([recurrence.running_bound.diff(t)])
        rises = [rise for each in own if (rise := sympy.expand(each - each.subs(t, t - 1))) != 0]
    else:
        rates, rises = _shapes([recurrence.bound.subs(t, T) / T]), []
    terms = [weight for weight, _ in recurrence.first_terms]

    def combination(shapes: Sequence[Expr]) -> Expr:
        new = [sympy.Dummy() for _ in shapes]
        unknowns.extend(new)
        return sympy.Add(*(unknown * shape for unknown, shape in zip(new, shapes, strict=True)))

    inside = recurrence.inside() if is_relative else []
    held = [each - U if each in inside else each for each in recurrence.state]
    held += [*([] if inside else [U]), *([C] if later.uses_centre else [])]
    potential = [(combination(own), *pair) for pair in itertools.combinations_with_replacement(held, 2)]
    shapes = (
        _shapes([each.subs(t, 1) for each in plain + terms]),
        list(dict.fromkeys(_shapes(plain + terms) + rates + rises)),
    )
    first, rest = (
        [combination(given) for _ in regret_and_facts(recurrence, round)[1]]
        for round, given in zip((recurrence.first, later), shapes, strict=True)
    )
    return unknowns, Weights(potential, first, rest)


class _Samples:
    """The conditions at the samples. Each block is a matrix whose last axis is multiplied by (1, *unknowns)."""

    def __init__(self, recurrence: Recurrence, listed: Iterable[Condition], unknowns: Sequence[Expr]) -> None:
        self.count = len(unknowns)
        self.blocks = sorted((block for each in listed for block in _sampled(recurrence, each, unknowns)), key=len)

    def solve(self, fixed: Fixed, is_sparse: bool = False) -> Array | None:
        """A solution with these entries fixed. The others have a small sum if `is_sparse`, or else are central."""
        free = [k for k in range(self.count) if k not in fixed]
        values = np.array([float(fixed.get(k, 0)) for k in range(self.count)])
        blocks = [
            _balanced(np.dstack([block @ np.append(1, values), block[..., 1:][..., free]])) for block in self.blocks
        ]
        found = np.zeros(0)
        if free:
            found = values[free] = _solved([block for block in blocks if block[..., 1:].any()], is_sparse)
        for block in blocks:
            if np.linalg.eigvalsh(block @ np.append(1, found))[0] < -TOLERANCE:
                return None
        return values


def _sampled(recurrence: Recurrence, condition: Condition, unknowns: Sequence[Expr]) -> Iterator[Array]:
    matrix, units = condition.matrix, np.eye(len(unknowns), len(unknowns) + 1, 1)
    evaluate = sympy.lambdify([t, T, RHO, unknowns], matrix.tolist(), "numpy", docstring_limit=0)
    rounds = [each for each in SAMPLES if each >= (condition.start or 1)]
    (least, most), radius = recurrence.horizons, float(recurrence.radius or 1)
    horizons = [each for each in rounds if least <= each <= (most or math.inf)]
    for point in itertools.product(
        rounds if matrix.has(t) else [1],
        horizons if matrix.has(T) else [most or math.inf],
        [radius, radius / 8] if matrix.has(RHO) else [radius],
    ):
        if point[0] <= point[1]:
            with np.errstate(all="ignore"):
                rows = evaluate(*np.array(point, float), units)
            block = np.array([[entry + 0 * units[0] for entry in row] for row in rows], float)
            block[..., 1:] -= block[..., :1]
            yield np.nan_to_num(block, posinf=0, neginf=0)


def _balanced(block: Array) -> Array:
    """Scales rows and columns alike, so that no diagonal entry is huge, nor tiny throughout."""
    sizes = np.abs(np.einsum("iik->ik", block)).max(axis=1)
    scales = np.sqrt(np.where(sizes > 1e-7, np.clip(sizes, 1, 30) / np.maximum(sizes, 1e-7), 1.0))
    return np.asarray(block * np.outer(scales, scales)[..., None])


def _solved(blocks: Sequence[Array], is_sparse: bool) -> Array:
    """Minimises the multiple of the identity that every block needs to be semidefinite."""

    def stacked(block: Array) -> Array:
        i, j, stretch = triangle(len(block))
        return np.asarray(block[i, j] * stretch[:, None])

    rows = np.vstack([stacked(np.dstack([block, np.eye(len(block))])) for block in blocks])
    count, sizes = rows.shape[1] - 2, list(map(len, blocks))
    columns = np.hstack([-rows[:, 1:-1], rows[:, 1:]]) if is_sparse else rows[:, 1:]
    total = columns.shape[1]
    signs = np.eye(total)[0 if is_sparse else -1 :]
    costs = np.append(np.full(total - 1, 1e-4 if is_sparse else 0.0), 1.0)
    system, offsets = np.vstack([signs, columns]), np.append(np.zeros(len(signs)), rows[:, 0])
    solver = solver_for(costs, system, offsets, len(signs) + sizes.count(1), [size for size in sizes if size > 1])
    found = np.nan_to_num(solver.solve().x)[:-1]
    return np.asarray(found[count:] - found[:count] if is_sparse else found)


class _Rounding:
    """Fixes weights at fractions, a few at a time. After each step it solves again, for central `values`."""

    def __init__(self, samples: _Samples, values: Array, deadline: float) -> None:
        self.samples, self.values, self.deadline = samples, values, deadline
        self.fixed: dict[int, Fraction] = {}

    def _attempt(self, step: dict[int, Fraction]) -> bool:
        solved = self.samples.solve(self.fixed | step) if time.process_time() < self.deadline else None
        if solved is not None:
            self.fixed, self.values = self.fixed | step, solved
        return solved is not None

    def _free(self) -> dict[int, Fraction]:
        return {k: Fraction(value) for k, value in enumerate(self.values) if k not in self.fixed}

    def short(self) -> Fixed | None:
        """Sets to 0 all that it can, and gives the rest small denominators."""
        sparsest = self.samples.solve({}, is_sparse=True)
        groups = [np.argsort(np.abs(self.values if sparsest is None else sparsest)).tolist()]
        while groups:  # halving finds the few that can't be 0
            group = groups.pop()
            if not self._attempt(dict.fromkeys(group, Fraction(0))) and len(group) > 1:
                groups += [group[len(group) // 2 :], group[: len(group) // 2]]
        return self._finished(slack=0.01, power=2)

    def careful(self) -> Fixed | None:
        """Moves each weight little, so that a tight claim keeps what room it has."""
        return self._finished(slack=1e-4, power=1)

    def _finished(self, slack: float, power: int) -> Fixed | None:
        refused = set[tuple[int, Fraction]]()
        while free := self._free():
            near = {(k, value.limit_denominator(most)) for k, value in free.items() for most in DENOMINATORS}
            prices = {(k, new): (abs(free[k] - new) + slack) * new.denominator**power for k, new in near - refused}
            for k, new in sorted(prices, key=lambda pair: (prices[pair], pair))[:TRIES]:
                if self._attempt({k: new}):
                    break
                refused.add((k, new))
            else:
                return None
        return self.fixed
