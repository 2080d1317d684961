"""Vectors without coordinates, each a linear formula in a few unknown ones, and what is known of their products."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sympy import Add, Expr, Mul

from ...comparators import Domain
from ...kernels import Array
from ...tracing.vectors import Vector
from ..exact.regions import tidy
from ..exact.terms import ONE, ZERO, remembered, symbols_in

# The centre, the comparator less the centre, the gradient, the hint, and the gradient at the comparator.
C, U, G, X, H = map(Vector, "cugxh")

Product = tuple[Expr, Expr]  # an inner product
Values = dict[Expr, Array | float]  # of the symbols, in a real game


class Query(NamedTuple):
    """A call of the domain's `project` or `lowest`."""

    answer: Expr  # a new point of the domain, less the centre
    method: str
    argument: Expr  # less the centre, for `project`


class Constraint(NamedTuple):
    """⟨left, right⟩ ≤ limit."""

    left: Expr
    right: Expr
    limit: Expr = ZERO


def vectors_in(formulas: Iterable[Expr]) -> list[Expr]:
    return sorted((each for each in symbols_in(*formulas) if isinstance(each, Vector)), key=lambda each: each.name)


@remembered
def multiples(formula: Expr) -> dict[Expr, Expr]:
    """Of each unknown vector, and under 1 the rest. It raises `ValueError` if the formula isn't linear."""
    if isinstance(formula, Vector):
        return {formula: ONE}
    if not formula.has(Vector):
        return {ONE: formula} if formula != 0 else {}
    if formula.is_Add:
        found: dict[Expr, Expr] = {}
        for vector, weight in (pair for part in formula.args for pair in multiples(part).items()):
            found[vector] = found.get(vector, ZERO) + weight
        return found
    if not formula.is_Mul:
        raise ValueError
    (moving,) = (each for each in formula.args if each.has(Vector))
    scale = Mul(*(each for each in formula.args if each != moving))
    return {vector: scale * weight for vector, weight in multiples(moving).items()}


def collected(formula: Expr) -> Expr:
    """Equal vectors get the same formula."""
    return Add(*(tidy(weight) * vector for vector, weight in multiples(formula).items()))


def needed(queries: Sequence[Query], formulas: Iterable[Expr]) -> list[Query]:
    """Those on whose answers the formulas depend."""
    found = set(symbols_in(*formulas))
    for query in reversed(queries):
        if query.answer in found:
            found |= symbols_in(query.argument)
    return [query for query in queries if query.answer in found]


def optimality(queries: Iterable[Query], points: Sequence[Expr]) -> Iterator[Constraint]:
    """No known point of the domain is a better answer to a query than the one given."""
    for answer, method, argument in queries:
        outwards = argument - answer if method == "project" else -argument
        yield from (Constraint(outwards, other - answer) for other in points if other != answer)


def interpolation(
    gradient: Expr, at_u: Expr, gap: Expr, mu: Expr, smooth: Expr | None
) -> tuple[list[Product], list[Constraint]]:
    """Products whose sum is at least loss(w) - loss(u), where `gap` is w - u, and what the curvature tells of them.

    The loss less μ‖·‖²/2 is convex and (L - μ)-smooth, and its gradients at w and at u differ by `change`.
    """
    regret, change = [(gradient - gap * mu / 2, gap)], gradient - at_u - gap * mu
    if not mu or change == 0:
        return regret, []
    if smooth is None:
        return regret, [Constraint(-change, gap)]
    return [*regret, (-change / (2 * (smooth - mu)), change)], [Constraint(change, change / (smooth - mu) - gap)]


def evaluate(formula: Expr, values: Values) -> Array:
    if formula.is_Symbol or formula.is_number:
        return np.asarray(values[formula] if formula.is_Symbol else float(formula))
    operation = np.add if formula.is_Add else np.multiply if formula.is_Mul else np.float_power
    return functools.reduce(operation, (evaluate(each, values) for each in formula.args))


def answer(queries: Iterable[Query], domain: Domain, values: Values) -> None:
    """Adds the real domain's answers to the values, which have its centre."""
    centre = np.asarray(values[C])
    for name, method, argument in queries:
        if method == "project":
            domain.project(point := evaluate(argument, values) + centre, point)
        else:
            point = domain.lowest(evaluate(argument, values) + np.zeros_like(centre))
        values[name] = point - centre
