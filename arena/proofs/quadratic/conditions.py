"""What a potential and the facts' weights must meet to prove a claim. Each condition is a semidefinite matrix."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sympy
from sympy import Expr

from ..exact.regions import Region, T, always, is_continuous, t, tidy
from ..exact.terms import ONE, Fact
from ..linear.vectors import Constraint, G, H, U, interpolation, multiples, vectors_in
from .recurrence import Recurrence, Round

Product = tuple[Expr, Expr, Expr]  # weight · ⟨left, right⟩


class Weights(NamedTuple):
    potential: list[Product]  # Φ after round t, in the state, u and the centre
    first: list[Expr]  # one for each fact
    later: list[Expr]


class Condition(NamedTuple):
    words: str
    matrix: sympy.Matrix
    start: int | None  # it must hold in every round from this one on. With None it has no t
    vectors: Sequence[Expr] = ()


def regret_and_facts(recurrence: Recurrence, round: Round) -> tuple[list[Product], list[Constraint]]:
    """A bound on the round's regret, and the facts that are about no other vectors than the proof needs."""
    mu, gap = recurrence.strongly_convex, round.played - U
    smooth = None if recurrence.smooth == mu else recurrence.smooth  # a wider class
    regret, curved = interpolation(G, H, gap, mu, smooth)
    terms = recurrence.first_terms if round is recurrence.first else recurrence.later_terms
    products = [(ONE, *pair) for pair in regret] + [(-weight, each, each) for weight, each in terms]
    used = vectors_in([*itertools.chain(*products), *round.vectors, *(query.answer for query in round.queries)])
    facts = [*recurrence.facts(round), *curved]
    return products, [fact for fact in facts if set(vectors_in(fact)) <= {*used, *recurrence.state}]


def cost(facts: Sequence[Constraint], weights: Sequence[Expr]) -> Expr:
    return sympy.Add(*(weight * fact.limit for weight, fact in zip(weights, facts, strict=True)))


def growth(bound: Expr) -> Expr:
    """What the bound gains in round t. With a logarithm it must be concave, so that it gains at least its slope."""
    return bound.diff(t) if bound.has(sympy.log) else bound - bound.subs(t, t - 1)


def conditions(recurrence: Recurrence, weights: Weights) -> Iterator[Condition]:
    """The regret up to round t, plus Φ, is at most the sum of the rounds' costs, and that sum is within the bound."""
    yield _form("the potential is never negative", weights.potential, 1)
    costs = []
    for round, given, start in (recurrence.first, weights.first, None), (recurrence.later, weights.later, 2):
        regret, facts = regret_and_facts(recurrence, round)
        rise = [
            (weight if start else weight.subs(t, 1), left.xreplace(round.after), right.xreplace(round.after))
            for weight, left, right in weights.potential
        ]
        if start:
            rise += [(-weight.subs(t, t - 1), left, right) for weight, left, right in weights.potential]
        known = [(weight, fact.left, fact.right) for weight, fact in zip(given, facts, strict=True)]
        left_over = known + [(-weight, left, right) for weight, left, right in regret + rise]
        yield _form(f"what is left over in round {'t' if start else 1} is never negative", left_over, start)
        yield from (_sign("a fact's weight is never negative", weight, start) for weight in given)
        costs.append(cost(facts, given))
    first, later = costs
    if not later.has(t):
        spare = recurrence.bound - first - (t - 1) * later
        where = (spare, 1) if recurrence.every_round else (spare.subs(t, T), None)
        yield _sign("the rounds' costs add up to no more than the bound", *where)
    else:
        bound = recurrence.running_bound
        yield _sign("the first round costs no more than the bound", bound.subs(t, 1) - first, None)
        yield _sign("a later round costs no more than the bound grows", growth(bound) - later, 2)
        if bound.has(sympy.log):
            yield _sign("the bound is concave", -bound.diff(t, 2), 1)


def _sign(words: str, formula: Expr, start: int | None) -> Condition:
    return Condition(words, sympy.Matrix([formula]), start)


def _form(words: str, products: Sequence[Product], start: int | None) -> Condition:
    vectors = vectors_in(each for _, *sides in products for each in sides)
    matrix = sympy.zeros(len(vectors))
    for weight, left, right in products:
        for (row, a), (column, b) in itertools.product(multiples(left).items(), multiples(right).items()):
            for place in itertools.permutations([vectors.index(row), vectors.index(column)]):
                matrix[place] += a * b / 2 * weight
    return Condition(words, matrix, start, vectors)


def as_squares(matrix: sympy.Matrix, where: Region) -> list[tuple[Expr, sympy.Matrix]] | None:
    """LDLᵀ: weights and rows whose weighted squares add up to the matrix. None if it may not be semidefinite.

    A pivot need only be positive inside the region, since the matrix is continuous up to the edge.
    """
    if not all(is_continuous(entry, where) for entry in matrix):
        return None
    inside, squares = tuple(Fact(each.term, ">") for each in where), []
    matrix = matrix.applyfunc(tidy)
    for k in range(matrix.rows):
        if always(Fact(pivot := matrix[k, k], ">"), inside):
            squares.append((pivot, row := (matrix[k, :] / pivot).applyfunc(tidy)))
            matrix = (matrix - pivot * row.T * row).applyfunc(tidy)
        elif not all(always(Fact(entry, "=="), inside) for entry in matrix[k, :]):
            return None
    return squares


def first_fault(recurrence: Recurrence, weights: Weights) -> str | None:
    """The exact check. With no fault, the claim holds for every horizon."""
    if not recurrence.is_legal():
        return "every point played is a mix of points of the domain"
    for words, matrix, start, _ in conditions(recurrence, weights):
        if (start is None and matrix.has(t)) or as_squares(matrix, recurrence.region(start)) is None:
            return words
    return None
