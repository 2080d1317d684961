"""The rules of proof. Each turns a goal into others that together imply it, whatever arguments it is given.

A goal's term is defined wherever its facts hold. A rule that brings in another term adds the goals that define it.
"""

import functools
import itertools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import sympy
from sympy import Add, Expr, Mul, Symbol, Tuple, exp, log

from ..exact.algebra import Algebra, algebra_of, factors
from ..exact.terms import (
    ONE,
    ZERO,
    Fact,
    If,
    Total,
    Unfit,
    at,
    evaluated_in,
    is_entry,
    label_of,
    needs,
    substituted,
    symbols_in,
)


class Goal(NamedTuple):
    """Wherever the `facts` hold, in `size` dimensions, so does the `aim`, in which i isn't free."""

    aim: Fact
    facts: tuple[Fact, ...]
    size: Expr

    @property
    def algebra(self) -> Algebra:
        return algebra_of(self.facts, self.size)

    @property
    def symbols(self) -> frozenset[Symbol]:
        return symbols_in(*(fact.term for fact in (self.aim, *self.facts)))

    def about(self, aim: Fact, *more: Fact) -> "Goal":
        """Another goal under the same facts, and perhaps more. What it says of every entry, it says of a new one."""
        term, facts = aim.term, (*self.facts, *more)
        if is_entry(term):
            taken = set(map(label_of, Goal(aim, facts, self.size).symbols))
            term = at(term, next(label for label in _numbered("k") if label not in taken))
        return Goal(Fact(algebra_of(facts, self.size).simplified(term), aim.relation), facts, self.size)

    def defining(self, *terms: Expr) -> list["Goal"]:
        return [self.about(need) for term in terms for need in dict.fromkeys(needs(term, evaluated_in(self.aim.term)))]


RULES: dict[str, Callable[..., list[Goal]]] = {}


def rule(function: Callable[..., list[Goal]]) -> Callable[..., list[Goal]]:
    """A certificate calls it by its name."""
    return RULES.setdefault(function.__name__, function)


def _numbered(name: str) -> Iterable[str]:
    return itertools.chain([name], (f"{name}{number}" for number in itertools.count(2)))


def _inequality(goal: Goal, *numbers: Expr) -> Expr:
    if goal.aim.relation not in (">", ">=") or any(map(is_entry, numbers)):
        raise Unfit("the rule is for an inequality between numbers")
    return goal.aim.term


def _with(goal: Goal, term: Expr, *more: Fact) -> Goal:
    return goal.about(Fact(term, goal.aim.relation), *more)


@rule
def unfold(goal: Goal, *symbols: Symbol) -> list[Goal]:
    """Replaces each symbol by what a fact says that it equals."""
    aim, facts = goal.aim, goal.facts
    for symbol in symbols:
        values = {symbol: value_of(symbol, facts)}
        aim, *rest = (Fact(substituted(term, values), relation) for term, relation in (aim, *facts))
        facts = tuple(fact for fact in rest if fact != Fact(ZERO, "=="))
    return [Goal(aim, facts, goal.size).about(aim)]


def value_of(symbol: Symbol, facts: Iterable[Fact]) -> Expr:
    for term, relation in facts:
        for value in (symbol - term, symbol + term) if relation == "==" and symbol.is_Symbol else ():
            if symbol not in symbols_in(value) and is_entry(term) == is_entry(symbol):
                return value
    raise Unfit(f"no fact gives {symbol}")


@rule
def rescale(goal: Goal, total: Expr, *symbols: Symbol) -> list[Goal]:
    """Divides some symbols by a total that is 1."""
    term = substituted(_inequality(goal, total), {symbol: symbol / total for symbol in symbols if symbol.is_Symbol})
    return [*goal.defining(total), goal.about(Fact(total - 1, "==")), _with(goal, term)]


@rule
def cancel(goal: Goal, factor: Expr) -> list[Goal]:
    """Takes out one of the term's factors, which isn't negative."""
    number, parts = factors(_inequality(goal, factor))
    sign, taken = factors(factor)
    if not sign or not set(taken) <= set(parts):
        raise Unfit("it is no factor")
    return [_with(goal, factor), _with(goal, Mul(number / sign, *(f**k for f, k in parts if (f, k) not in taken)))]


@rule
def parts(goal: Goal, *terms: Expr) -> list[Goal]:
    """No part is negative, nor is what is left."""
    rest = _inequality(goal, *terms) - Add(*terms)
    return [*goal.defining(*terms), *(goal.about(Fact(each)) for each in terms), _with(goal, rest)]


@rule
def termwise(goal: Goal, entry: Expr) -> list[Goal]:
    """A sum has the sign of its entries."""
    return [*goal.defining(entry), _with(goal, entry), goal.about(Fact(_inequality(goal) - Total(entry)))]


@rule
def sides(goal: Goal) -> list[Goal]:
    if goal.aim.relation != "==":
        raise Unfit("the rule is for an equation")
    return [goal.about(Fact(goal.aim.term)), goal.about(Fact(-goal.aim.term))]


@rule
def cases(goal: Goal, test: Expr, is_strict: Expr) -> list[Goal]:
    """Either the test is above 0 or it isn't; or else either it is 0 or it isn't."""
    if is_entry(test):
        raise Unfit("the cases must be of one number")
    case = Fact(test, ">" if is_strict else "==")
    return [*goal.defining(test), goal.about(goal.aim, case), goal.about(goal.aim, case.opposite)]


@rule
def weigh(goal: Goal, term: Expr, weight: Expr) -> list[Goal]:
    """Takes away a multiple of a fact."""
    rest = _with(goal, _inequality(goal, term, weight) - weight * term)
    if Fact(term, "==") in goal.algebra.facts:
        return [*goal.defining(weight), rest]
    return [*goal.defining(weight, term), goal.about(Fact(term)), goal.about(Fact(weight)), rest]


@rule
def exponentiate(goal: Goal, weight: Expr, inside: Expr) -> list[Goal]:
    """r ≥ weight · ln(a) if exp(r / weight) ≥ a."""
    rest = _inequality(goal, weight, inside) + weight * log(inside)
    signs = goal.about(Fact(weight, ">")), goal.about(Fact(inside, ">"))
    return [*goal.defining(weight, inside), *signs, _with(goal, exp(rest / weight) - inside)]


# From their arguments: a term that isn't negative, and what that takes besides its being defined.
KNOWN: dict[str, Callable[..., tuple[Expr, list[Expr]]]] = {
    "tangent of ln": lambda a: (a - 1 - log(a), []),
    "Padé bound on ln": lambda a: ((a - 1) * (a + 5) / (4 * a + 2) - log(a), []),
    "tangent of exp": lambda z: (exp(z) - 1 - z, []),
    "cubic under exp": lambda z: (exp(z) - 1 - z - z**2 / 2 - z**3 / 6, []),
    "parabola over exp, up to 0": lambda z: (1 + z + z**2 / 2 - exp(z), [-z]),
    "parabola over exp, up to 1": lambda z: (1 + z + (sympy.E - 2) * z**2 - exp(z), [1 - z]),
    "quartic over exp, up to 1": lambda z: (1 + z + z**2 / 2 + z**3 / 6 + z**4 / 19 - exp(z), [1 - z]),
    "distance to a negative number": lambda a, c: ((a - c) ** 2 - If(a, a, ZERO) ** 2, [-c]),
    "sum of entries": lambda entry: (Total(entry), [entry]),
    "sum over one entry": lambda entry, label: (Total(entry) - at(entry, label.name), [entry]),
    "Cauchy-Schwarz": lambda w, f, g: (Total(w * f * f) * Total(w * g * g) - Total(w * f * g) ** 2, [w]),
}


def known(goal: Goal, instance: Tuple) -> tuple[Expr, list[Goal]]:
    term, conditions = KNOWN[instance[0].name](*instance[1:])
    logarithms = [goal.about(Fact(instance[1], ">"))] if instance[0].name.endswith("ln") else []
    return term, [*goal.defining(*instance[1:]), *logarithms, *(goal.about(Fact(each)) for each in conditions)]


@rule
def bound(goal: Goal, instance: Tuple, weight: Expr) -> list[Goal]:
    """Takes away a multiple of a known inequality."""
    term, conditions = known(goal, instance)
    rest = _inequality(goal, weight) - weight * (Total(term) if is_entry(term) else term)
    return [*conditions, *goal.defining(weight), goal.about(Fact(weight)), _with(goal, rest)]


@rule
def recall(goal: Goal, *instances: Tuple) -> list[Goal]:
    """Adds known inequalities to the facts."""
    found = [known(goal, each) for each in instances]
    return [*(each for _, goals in found for each in goals), goal.about(goal.aim, *(Fact(term) for term, _ in found))]


def _path(goal: Goal, ends: dict[Symbol, tuple[Expr, Expr]]) -> tuple[Expr, Symbol, Goal, list[Goal]]:
    """The term as s goes from 0 to 1, a goal that knows that s does, and the goals that make the term smooth."""
    numbers = [end for pair in ends.values() for end in pair]
    taken = goal.symbols | symbols_in(*numbers, *ends)
    s = next(symbol for symbol in map(Symbol, _numbered("s")) if symbol not in taken)
    if not all(symbol.is_Symbol for symbol in ends):
        raise Unfit("only a symbol can move")
    moved = substituted(_inequality(goal), {symbol: a + s * (b - a) for symbol, (a, b) in ends.items()})
    along = goal.about(goal.aim, Fact(s), Fact(1 - s))
    smooth = [along.about(need) for need in dict.fromkeys(needs(moved, evaluated_in(goal.aim.term), s))]
    return moved, s, along, [*goal.defining(*numbers), *smooth]


@rule
def taylor(goal: Goal, order: Expr, *starts: Tuple) -> list[Goal]:
    """Along the straight path from where each symbol starts to where it is, f(1) is f(0) + f'(s) for some s, and is
    f(0) + f'(0) + f''(s)/2 for some s. Orders 1 and 2 ask for the sign of each part, and 3 for that of the whole.
    """
    f, s, along, smooth = _path(goal, {symbol: (start, symbol) for symbol, start in starts})
    slope = f.diff(s)
    if order == 1:
        return [*smooth, _with(goal, f.xreplace({s: ZERO})), along.about(Fact(slope))]
    tangent = (f + slope).xreplace({s: ZERO})
    if order == 2:
        return [*smooth, _with(goal, tangent), along.about(Fact(slope.diff(s)))]
    return [*smooth, _with(along, tangent + slope.diff(s) / 2)]


@rule
def chord(goal: Goal, symbol: Symbol, low: Expr, high: Expr) -> list[Goal]:
    """What is concave in a number is least at an end of its range."""
    _inequality(goal, symbol, low, high)
    f, s, along, smooth = _path(goal, {symbol: (low, high)})
    within = goal.about(Fact(symbol - low)), goal.about(Fact(high - symbol))
    ends = [_with(goal, f.xreplace({s: end})) for end in (ZERO, ONE)]
    return [*smooth, *within, along.about(Fact(-f.diff(s, 2))), *ends]


@functools.lru_cache(maxsize=4096)
def open_goals(goal: Goal, name: str, arguments: tuple[Expr, ...]) -> list[Goal]:
    """Those that the rule leaves, and that the signs of their parts don't settle."""
    return [each for each in dict.fromkeys(RULES[name](goal, *arguments)) if not each.algebra.shows(each.aim)]
