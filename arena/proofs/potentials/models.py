"""A learner's start and its rounds as terms: the state, the legal moves, and the numbers that were given names."""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Sequence

import attrs
import numpy as np
from sympy import Expr, Integer, Mul, Symbol, exp

from ... import spaces
from ...comparators import Ball, Box, Free, Product, Simplex
from ...forms import is_exactly
from ...tracing.graphs import Graph
from ...tracing.traces import Trace
from ..exact.algebra import algebra_of
from ..exact.reading import Equation, Reader
from ..exact.reals import OPERATIONS, YES, Real, Reals, entrywise, number, terms_of
from ..exact.terms import Fact, Unfit, at, extreme_of, is_entry, stem_of, symbols_in

State = dict[str, Reals]

T, D, ROUND = Symbol("T"), Symbol("d"), Symbol("t")
SEVERAL = Fact(D - 2)
LARGEST_SIZE = 10**100  # of T and d. Past it, a tuned step would vanish in floats.
MOVES = ("x", "y", "chance", "draws")
RESERVED = ("T", "d", "t", "u", "i", "s", *(f"s{k}" for k in range(2, 10)), *MOVES)


@attrs.frozen
class Name:
    """Symbols that stand for a function of some terms, and what is known of them."""

    kind: object  # "value", "least", or the set that they are the nearest point of
    terms: tuple[Expr, ...]
    symbols: tuple[Symbol, ...]
    facts: tuple[Fact, ...]
    label: str = ""  # of an entry that is the least


@attrs.frozen(eq=False)
class Round:
    """One kind of round, after `t` others."""

    place: int
    following: int
    t: Real
    before: State
    moves: State
    results: State
    after: State
    facts: tuple[Fact, ...]  # of t and the moves
    powers: frozenset[Expr]  # the exponentials that the learner takes, even those that cancel

    @property
    def values(self) -> tuple[Real, ...]:
        """All that the learner works out."""
        return tuple(each for array in (self.results["prediction"], *self.after.values()) for each in array.flat)


class Model(Reader):
    """With `typical`, a vector is its typical entry."""

    def __init__(self, trace: Trace, typical: bool, any_d: bool) -> None:
        super().__init__(trace.game.dimension if typical else None)
        assert trace.start is not None
        self.trace, self.game, self.size = trace, trace.game, D if any_d else Integer(trace.game.dimension)
        self.names: dict[tuple[object, tuple[Expr, ...]], Name] = {}
        self._taken, self._symbols = set(RESERVED), dict[tuple[str, tuple[int, ...]], Reals]()
        self.facts = tuple(
            Fact(term) for size in ([T, D] if any_d else [T]) for term in (size - 1, LARGEST_SIZE - size)
        )
        self.constants: State = {}
        self._powers = set[Expr]()
        started = self.run(trace.start, {})
        self.failed = started.pop("failed").item()
        for name in filter(self._is_kept, sorted(started)):
            self.constants[name] = entrywise(functools.partial(self._named, name), started[name])
        self.tuned = {name.symbols[0]: name.terms[0] for name in self.names.values() if name.kind == "value"}
        self.first = {
            name: started[name] if name in started else self.constant(trace.first[name])
            for name in self._state_in(trace.rounds[0])
        }
        self.rounds = [self._round(place) for place in range(len(trace.rounds))]

    def run(self, graph: Graph, inputs: State) -> State:
        """The arm is read only if something else depends on it."""
        sizes = {"T": np.array(Real(T)), "d": np.array(Real(self.size))}
        return self.outputs(graph, sizes | self.constants | inputs, set(graph.outputs) - {"arm"})

    def apply(self, equation: Equation, operands: list[Reals]) -> list[Reals]:
        results = super().apply(equation, operands)
        if equation.primitive.name in ("exp", "exp2", "expm1", "pow"):  # tanh and the logistic never overflow
            self._powers.update(*(term.atoms(exp) for term in terms_of(results[0])))
        return results

    def _is_kept(self, name: str) -> bool:
        """Whether every round passes it on untouched."""
        return all(
            name in graph.inputs
            and graph.jaxpr.jaxpr.invars[graph.inputs.index(name)]
            is graph.jaxpr.jaxpr.outvars[graph.outputs.index(name)]
            for graph in self.trace.rounds
        )

    def _state_in(self, graph: Graph) -> list[str]:
        return [name for name in graph.inputs if name.startswith("self") and name not in self.constants]

    def _round(self, place: int) -> Round:
        graph, opening = self.trace.rounds[place], self.trace.opening
        following = place + 1 if place + 1 < len(self.trace.rounds) else opening
        t = number(place) if place < opening else Real(ROUND)
        shapes = dict(zip(graph.inputs, (kind.shape for kind in graph.jaxpr.in_avals), strict=True))
        before = {name: self.variables(name, shapes[name]) for name in self._state_in(graph)}
        before = self.first if place == 0 < opening else before
        moves = {name: self.vector(name, shapes[name]) for name in MOVES} | {"t": np.array(t + YES)}
        facts = [Fact(t.term - opening), Fact(T - 1 - t.term)] if place >= opening else [Fact(T - 1 - place)]
        facts += self.legal(self.game.context_space, moves["x"]) + self.legal(self.game.outcome_space, moves["y"])
        for each in terms_of(moves["draws"]) + (terms_of(moves["chance"]) if self.game.draws else ()):
            facts += [Fact(each), Fact(1 - each, ">")]
        self._powers.clear()
        results = self.run(graph, before | moves)
        state = {name: results.pop(name) for name in graph.outputs if name.startswith("self")}
        after = {name: value for name, value in state.items() if name not in self.constants}
        return Round(place, following, t, before, moves, results, after, tuple(facts), frozenset(self._powers))

    def after_play(self, round: Round) -> Round:
        """The same states, whether or not another round follows."""
        return attrs.evolve(
            round, facts=(Fact(round.t.term - min(round.place, self.trace.opening)), Fact(T - round.t.term))
        )

    def _fresh(self, name: str) -> str:
        stem = name.removeprefix("self.").replace("[", "_").replace("]", "")
        stems = itertools.chain([stem], (f"{stem}_{k}" for k in itertools.count(2)))
        self._taken.add(stem := next(each for each in stems if each not in self._taken))
        return stem

    def variables(self, name: str, shape: tuple[int, ...], key: str = "") -> Reals:
        if (key or name, shape) not in self._symbols:
            self._symbols[key or name, shape] = self.vector(self._fresh(name), shape)
        return self._symbols[key or name, shape]

    def vector(self, stem: str, shape: tuple[int, ...]) -> Reals:
        labels = ["i"] if self.is_typical(shape) and all(shape) else range(math.prod(shape))
        names = [f"{stem}[{label}]" for label in labels] if shape else [stem]
        return np.array([Real(Symbol(name)) for name in names], object).reshape(self.kept(shape))

    def _naming(self, kind: object, values: Sequence[Real], make: Callable[[], Name]) -> list[Real]:
        """What is known of a name is used on every branch, so whatever its values need is always due."""
        key = kind, tuple(each.term for each in values)
        if key not in self.names:
            self.names[key] = make()
        due = frozenset().union(*(each.needs | each.always for each in values))
        return [Real(symbol, always=due) for symbol in self.names[key].symbols]

    def _named(self, stem: str, value: Real) -> Real:
        def make() -> Name:
            symbol = Symbol(self._fresh(stem))
            return Name("value", (value.term,), (symbol,), (Fact(symbol - value.term, "=="),))

        return self._naming("value", [value], make)[0] if value.term.args else value

    def tidy(self, value: Real) -> Real:
        """A constant is simplified at once, since code that guards against overflow would make it very long."""
        if value.size > 1 and not value.always and symbols_in(value.term) <= {T, D}:
            algebra = algebra_of(self.facts, self.size)
            with contextlib.suppress(Unfit):
                if all(algebra.shows(Fact(algebra.simplified(term), sign)) for term, sign in value.needs):
                    return Real(term := algebra.simplified(value.term), size=len(str(term)) if term.args else 1)
        return value

    def least(self, row: Sequence[Real]) -> Real:
        terms = tuple(each.term for each in row)

        def make() -> Name:
            least = Symbol(self._fresh("least"))
            gaps, label = [term - least for term in terms], f"at {least}" if len(row) == 1 else ""
            sides = [-side - least for term in terms if extreme_of(-term) == "max" for side in (-term).args[1:]]
            return Name("least", terms, (least,), (*map(Fact, gaps + sides), Fact(at(Mul(*gaps), label), "==")), label)

        if symbols_in(*terms) <= {T, D} or (len(row) == 1 and not is_entry(terms[0])):
            return super().least(row)
        return self._naming("least", row, make)[0]

    def call(self, name: str, operands: list[Reals]) -> Reals | None:
        if name == "prediction" and operands[0].shape == ():
            return np.array(self._named("p", operands[0].item()))
        domain, method = self.trace.calls.get(name, (None, ""))
        if method != "project" or not is_exactly(domain, Simplex, Ball, Product):
            return None
        point = operands[0]
        if is_exactly(domain, Ball) and symbols_in(*terms_of(point)) <= {T, D}:
            return None

        def make() -> Name:
            is_typical = self.d and point.size == 1
            if is_typical and not is_entry(point.item().term):
                raise Unfit("it projects a constant vector")
            nearest = self.vector(self._fresh("nearest"), (self.game.dimension,) if is_typical else point.shape)
            return Name(domain, terms_of(point), terms_of(nearest), tuple(self.within(domain, nearest)))

        return np.array(self._naming(domain, list(point), make))

    def legal(self, space: spaces.Space, point: Reals) -> list[Fact]:
        if is_exactly(space, spaces.Points) and self.d != space.size:
            gaps = [point.ravel() - self.constant(row) for row in space.domain.array]
            misses = [gap.item() if gap.size == 1 else (gap * gap).sum() for gap in gaps]
            return [*_between(*space.extent(), point), Fact(Mul(*(each.term for each in misses)), "==")]
        kinds = spaces.Space, spaces.Simplex, spaces.Ball, spaces.Box, spaces.Interval, spaces.Advice
        if not is_exactly(space, *kinds) or getattr(space, "sleeping", False):
            raise Unfit(f"the rules don't know the moves of {type(space).__name__}")
        if self.d not in (None, space.size) and not is_exactly(space.domain, Box, Free):
            raise Unfit("a move has another size than d")
        return self.within(space.domain, point)

    def within(self, domain: object, point: Reals) -> list[Fact]:
        """Facts that are together the same as the point's being in the set."""
        if is_exactly(domain, Free) or not point.size:
            return []
        if is_exactly(domain, Box):
            return _between(domain.low, domain.high, point)
        if is_exactly(domain, Simplex):
            return [*map(Fact, terms_of(point)), Fact(self.total(point).term - 1, "==")]
        if is_exactly(domain, Ball):
            sizes = point * point if domain.norm == 2 else entrywise(OPERATIONS["abs"], point)
            return [Fact(number(domain.radius).term ** domain.norm - self.total(np.asarray(sizes)).term)]
        if is_exactly(domain, Product) and self.d is None:
            return [fact for part in domain.split(point) for fact in self.within(Simplex(), part)]
        raise Unfit(f"the rules don't know the set {type(domain).__name__}")

    def names_in(self, terms: Iterable[Expr]) -> list[Name]:
        """With those that they depend on, in the order in which they were given."""
        stems, used = set(map(stem_of, symbols_in(*terms))), list[Name]()
        for name in reversed(self.names.values()):
            if stem_of(name.symbols[0]) in stems:
                used.insert(0, name)
                stems.update(map(stem_of, symbols_in(*name.terms)))
        return used

    def known(self, terms: Iterable[Expr], members: Sequence[tuple[object, Reals]]) -> list[Fact]:
        """Of the names in the terms. Each of the `members` lies in its set."""
        used = self.names_in(terms)
        facts = [fact for name in used for fact in name.facts]
        nearest = [(name, entrywise(Real, name.symbols)) for name in used if not isinstance(name.kind, str)]
        members = [*members, *((name.kind, point) for name, point in nearest)]
        for (name, point), (domain, member) in itertools.product(nearest, members):
            if domain == name.kind and member is not point and member.shape == point.shape:
                away = entrywise(Real, name.terms) - point  # no member lies beyond the nearest point
                facts.append(Fact(self.total(away * (point - member)).term))
        return facts


def _between(low: float, high: float, point: Reals) -> list[Fact]:
    return [Fact(term) for each in terms_of(point) for term in (each - number(low).term, number(high).term - each)]
