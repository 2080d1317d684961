"""A proof as lines that a person can follow: the rounds, the potential, each fact with its weight, and what is left."""

from collections.abc import Collection, Iterator, Sequence

import sympy
from sympy import Expr

from ..exact.printing import Printed, joined, printed
from ..exact.regions import RHO, T, t, tidy
from ..exact.terms import ONE
from ..exports import Line
from ..linear.vectors import C, H, X
from .conditions import Condition, Weights, as_squares, conditions, cost, growth, regret_and_facts
from .recurrence import Recurrence, Round

MEANINGS = {C: "the centre", X: "the hint", H: "the gradient at u", RHO: "the domain's reach"}


def _short(number: Expr) -> Expr:
    return min(tidy(number), sympy.expand(number), key=lambda each: len(str(each)))


def _product(weight: Expr, left: Expr, right: Expr) -> Printed:
    product = printed("‖{}‖²", left) if left == right else printed("⟨{}, {}⟩", left, right)
    return product if weight == 1 else printed("({})·{}", _short(weight), product)


def _squares(recurrence: Recurrence, condition: Condition) -> Printed:
    squares = as_squares(condition.matrix, recurrence.region(condition.start)) or []
    vectors = [(weight, row.dot(condition.vectors)) for weight, row in squares]
    return joined((_product(weight, each, each) for weight, each in vectors), " + ")


def _moves(round: Round) -> Printed:
    asked = [printed(f"{{}} = {method}({{}})", answer, argument) for answer, method, argument in round.queries]
    return joined([printed("play {}", round.played), *asked, *(printed("{} ← {}", *x) for x in round.after.items())])


def lines(parts: Sequence[tuple[Recurrence, Weights]], used: Collection[Expr]) -> Iterator[Line]:
    others = "".join(f", {name} is {words}" for name, words in MEANINGS.items() if name in used)
    yield Line(f"Points are measured from the domain's centre. u is the comparator{others}, and g is the gradient.")
    yield Line("In round 1:", *_moves(parts[0][0].first))
    yield Line("In each later round t:", *_moves(parts[0][0].later))
    for recurrence, weights in parts:
        least, most = recurrence.horizons
        if len(parts) > 1:
            yield Line(f"Let T be at most {most}." if most else f"Now let T be at least {least}.")
        yield from _steps(recurrence, weights)
    yield Line("The potential is never negative, so adding up the rounds gives the claim.")


def _steps(recurrence: Recurrence, weights: Weights) -> Iterator[Line]:
    potential, *left_over = (each for each in conditions(recurrence, weights) if each.vectors)
    yield Line("After round t the potential is", *printed("Φ(t) = {}", _squares(recurrence, potential)))
    less = ", less the claim's own terms," if recurrence.first_terms else ""
    rounds = (
        (recurrence.first, weights.first, "round 1", "{} + Φ(1) ≤ {}"),
        (recurrence.later, weights.later, "a later round", "{} + Φ(t) - Φ(t - 1) ≤ {}"),
    )
    costs = []
    for (round, given, words, form), rest in zip(rounds, left_over, strict=True):
        regret, facts = regret_and_facts(recurrence, round)
        costs.append(_short(cost(facts, given)))
        step = printed(form, joined((_product(*each) for each in regret), " + "), costs[-1])
        yield Line(f"The regret of {words}{less} and the rise in Φ are together at most its cost:", *step)
        yield Line("This follows by adding these facts, each times its weight:", depth=1)
        for weight, (left, right, limit) in zip(given, facts, strict=True):
            if weight != 0:
                yield Line("", *printed("{}  times  {} ≤ {}", _short(weight), _product(ONE, left, right), limit), 2)
        yield Line("What is left over is never negative:", *_squares(recurrence, rest), 1)
    if costs[1].has(t):
        how = "It is concave in t, and its slope" if recurrence.bound.has(sympy.log) else "Its rise"
        words = f"The bound covers round 1. {how} covers each later round:"
        yield Line(words, *printed("{} ≤ {}", costs[1], growth(recurrence.running_bound)))
    else:
        total = costs[0], (t if recurrence.every_round else T) - 1, costs[1], recurrence.bound
        yield Line("The rounds' costs add up to", *printed("{} + ({})·({}) ≤ {}", *total))
