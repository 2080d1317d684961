"""Finds the few numbers of a learner's state that decide its future regret."""

import functools
import itertools
import math
from collections.abc import Mapping
from fractions import Fraction

import attrs
import numpy as np
import sympy
from sympy import Expr

from ...comparators import Box, Simplex
from ...errors import CannotPlay
from ...forms import is_exactly
from ...kernels import Array
from ...rules import Game
from ...tracing.traces import Trace
from ..exact.reading import Reader
from ..exact.reals import YES, Real, Reals
from ..exact.terms import Branch, Fact, If
from . import algebra
from .algebra import ONE, ZERO, Atom, Expression, cancelled, modulo, number, substituted, variable, without
from .backward import Round, System

MOST_ENTRIES = 100
SLACK = 1e-12  # by which a prediction may leave its set. The arena allows 1e-9.
ILLEGAL = "its prediction may be illegal"


class _Expressions(Reader):
    """`faults` gathers, with its words, a truth value for each way in which an operation would be undefined."""

    def __init__(self) -> None:
        super().__init__()
        self.faults: dict[Expression, str] = {}
        self.prediction: Reals | None = None  # if given, it is played in place of the learner's
        self._of_term = functools.cache(self._converted)

    def call(self, name: str, operands: list[Reals]) -> Reals | None:
        return self.prediction if name == "prediction" else None

    def tidy(self, value: Real) -> Real:
        return attrs.evolve(value, size=1)  # a part that repeats is converted once, so only the result's size counts

    def of(self, value: Real) -> Expression:
        for need in sorted(value.needs | value.always, key=str):
            self._require(need)
        return self._of_term(value.term)

    def _require(self, need: Fact) -> None:
        """Both sides of a branch are evaluated, so a need counts whatever guards it."""
        term, relation = need
        if isinstance(term, Branch) and 1 in term.args[1:]:
            self._require(Fact(term.args[2 if term.args[1] == 1 else 1], relation))
        elif need.is_plainly(False):
            raise CannotPlay("it computes with a number that isn't finite")
        elif relation == "!=":
            self.faults[algebra.is_zero(self._of_term(term))] = "it may divide by 0"
        elif relation == ">":
            words = "it may take a logarithm or a power of a number that isn't positive"
            self.faults[ONE - algebra.is_positive(self._of_term(term))] = words
        else:
            self.faults[algebra.is_positive(-self._of_term(term))] = "it may take the root of a negative number"

    def _converted(self, term: Expr) -> Expression:
        if term.is_Rational or term.is_Symbol:
            return number(Fraction(term.p, term.q)) if term.is_Rational else variable(term.name).alone
        parts = list(map(self._of_term, term.args))
        if term.is_Add or term.is_Mul:
            return sum(parts, ZERO) if term.is_Add else math.prod(parts, start=ONE)
        if isinstance(term, Branch):
            test = algebra.is_positive if isinstance(term, If) else algebra.is_zero
            return algebra.select(test(parts[0]), parts[2], parts[1])
        if isinstance(term, sympy.exp) or term is sympy.E:
            return algebra.exp(parts[0] if parts else ONE)
        if isinstance(term, sympy.log):
            return algebra.log(parts[0])
        if not term.is_Pow:
            raise CannotPlay(f"there is no interval rule for {type(term).__name__}")
        if not (term.exp.is_Rational and term.exp.q <= 2):
            self._require(Fact(term.base, ">"))
            return algebra.exp(parts[1] * algebra.log(parts[0]))
        base = algebra.sqrt(parts[0]) if term.exp.q == 2 else parts[0]
        return math.prod(
            [algebra.bracket(base) if term.exp > 0 else algebra.inverse(base)] * abs(term.exp.p), start=ONE
        )


def system_of(trace: Trace, comparators: list[Array | int]) -> System:
    """A comparator is a point, or the index of an expert's forecast."""
    game, graph, reader = trace.game, trace.rounds[0], _Expressions()
    if len(trace.rounds) > 1:
        raise CannotPlay("its state changes its type or size in play")
    if (size := sum(np.size(each) for each in trace.first.values())) > MOST_ENTRIES:
        raise CannotPlay(f"its state has {size:,} numbers, and the limit is {MOST_ENTRIES}")
    moves = {"x": _unknowns("x", (game.x_size,)), "y": game.as_moves(_unknowns("y", (game.y_size,)))}
    start = {name: reader.constant(value) for name, value in ({"t": 1} | trace.first).items()}
    state = {name: _unknowns(name, value.shape) for name, value in start.items()}

    def by_variable(arrays: Mapping[str, Reals]) -> dict[Atom, Expression]:
        pairs = (zip(state[name].flat, array.flat, strict=True) for name, array in arrays.items() if name in state)
        return {variable(z.term.name): reader.of(value) for each in pairs for z, value in each}

    results = reader.outputs(graph, state | moves, set(graph.outputs) - {"arm"})
    following, regrets = by_variable({"t": np.asarray(state["t"] + YES)} | results), []
    for u in comparators:
        reader.prediction = moves["x"][u, ...] if isinstance(u, int) else reader.constant(u)
        rival = reader.outputs(graph, state | moves, ["loss"])["loss"]
        regrets.append(reader.of(results["loss"].item()) - reader.of(rival.item()))
    failed, prediction = reader.of(results["failed"].item()), list(map(reader.of, results["prediction"].flat))
    faults = reader.faults | {failed: "it may raise an error or fail an assertion"}
    faults |= dict.fromkeys(_outside(prediction, game), ILLEGAL)
    derived = _derived(following)
    kept = {name: substituted(z, derived) for name, z in following.items() if name not in derived}
    later = Round(regrets, [], faults).map(lambda z: substituted(z, derived))
    clocks = _clocks(kept)
    forms = _forms_read([*later.regrets, *later.faults], {name: kept[name] for name in kept if name not in clocks})
    # Nothing changes along the directions that no form reads, so each form's value can stand at its own variable.
    unread = {name: ZERO for name in kept if name not in forms and name not in clocks}
    after = [*(substituted(form, following) for form in forms.values()), *(following[name] for name in clocks)]
    whole, first = Round(regrets, after, faults), by_variable(start)
    later = whole.map(lambda z: substituted(substituted(z, derived), unread))
    chosen = [variable(z.term.name) for array in moves.values() for z in array.flat]
    return System(whole.map(lambda z: substituted(z, first)), later, list(forms), clocks, chosen)


def _unknowns(name: str, shape: tuple[int, ...]) -> Reals:
    return np.array([Real(sympy.Symbol(f"{name}{list(index)}")) for index in np.ndindex(shape)], object).reshape(shape)


def _outside(prediction: list[Expression], game: Game) -> list[Expression]:
    """None of these is above 0 if the prediction is legal."""
    domain = game.action_space.domain
    if is_exactly(domain, Simplex):
        excess = sum(prediction, ZERO) - ONE
        return [z - number(SLACK) for z in (excess, -excess, *(-p for p in prediction))]
    if is_exactly(domain, Box):
        low, high = domain.extent()
        slack = number(SLACK * max(-low, high))
        return [z - slack for p in prediction for z in (number(low) - p, p - number(high))]
    return []


def _derived(following: Mapping[Atom, Expression]) -> dict[Atom, Expression]:
    """The entries that every round leaves as a function of those set before them, such as weights kept with totals."""
    zeros: list[Expression] = []
    names: dict[Atom, Expression] = {}
    derived = {}
    for name, value in following.items():
        forms = modulo(value, zeros), modulo(cancelled(value), zeros)
        if known := [z for z in forms if z.variables <= names.keys()]:
            derived[name] = substituted(known[0], names)
        else:
            new = variable(f"next {name.name}", depth=-1)  # it never leads
            names[new] = name.alone
            zeros.append(forms[1] - new.alone)
    return derived


def _clocks(following: Mapping[Atom, Expression]) -> list[Atom]:
    clocks = list(following)
    while moved := [name for name in clocks if not following[name].variables <= set(clocks)]:
        clocks.remove(moved[0])
    return clocks


def _forms_read(roots: list[Expression], following: Mapping[Atom, Expression]) -> dict[Atom, Expression]:
    """The linear forms of the state on which the roots depend, in this round or a later one.

    They are in reduced echelon form: each has the weight 1 at its own variable, and 0 at those of the others.
    """
    forms: dict[Atom, Expression] = {}
    while roots:
        root = roots.pop()
        for z in (root, *(atom.argument for atom in sorted(root.atoms))):
            # With its other atoms fixed, z is constant along any direction that is normal to its gradient's terms.
            gradient: dict[object, list[tuple[tuple[Atom], Fraction]]] = {}
            for (monomial, weight), name in itertools.product(z.terms.items(), following):
                if count := monomial.count(name):
                    gradient.setdefault(without(monomial, (name,)), []).append(((name,), weight * count))
            for form in map(Expression.of, gradient.values()):
                for other in forms.values():
                    form = form.less_multiple(other)
                if form != ZERO:
                    (name,), weight = form.leading
                    form = form.scaled(1 / weight)
                    forms = {key: other.less_multiple(form) for key, other in forms.items()} | {name: form}
                    roots.append(cancelled(substituted(form, following)))
    return forms
