"""What a claim or a lemma asks of a model, against one comparator."""

import functools
import inspect
import math
import operator
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ...auditor import class_of, formula_of
from ...auditor.terms import Term
from ...comparators import Finite, Simplex
from ...forms import is_exactly, is_own
from ...rules import Feedback, Game, Guarantee, Learner, Lemma
from ...tracing.graphs import Graph
from ..exact.formulas import bound_of
from ..exact.reals import INDEX, NO, OPERATIONS, YES, Real, Reals, above, entrywise, logarithm, number, select
from ..exact.terms import Fact, If, Unfit, facts_in, needs
from ..question import Question
from .closures import frozen, rebound
from .models import SEVERAL, D, Model, Round, State, T

Graphs = dict[Hashable, Graph]  # of the functions that have been traced
Bound = Callable[[State, Real], Real]  # after t rounds


class Duty(NamedTuple):
    """The values are defined and the facts hold: in a kind of round or, if that is None, before play."""

    words: str
    round: Round | None
    values: tuple[Real, ...]
    facts: tuple[Fact, ...] = ()

    @property
    def place(self) -> int | None:
        return None if self.round is None else self.round.place


def at_least_0(words: str, round: Round | None, value: Real) -> Duty:
    return Duty(words, round, (value,), (Fact(value.term),))


def is_true(words: str, round: Round | None, truth: Real) -> Duty:
    return Duty(words, round, (truth,), tuple(facts_in(truth.term)))


def comparators_of(claim: Guarantee, game: Game) -> Any:
    if not isinstance(claim, Lemma):
        return class_of(claim, game)
    against = claim.against or game.against or (game.comparators if game.has_features else game.domain)
    return against.vector_class if claim.takes_u else None


def _regrets(before: Learner, round: Feedback, after: Learner, u: Any) -> dict[str, Any]:
    """The round's regret, as it is and along the tangent, and the gradient. It is traced, as a lemma is."""
    game, played, is_index = round.game, round.prediction, np.ndim(u) == 0
    found = {}
    if game.forecasting:
        features = round.x - game.middle if game.advice else round.x
        rival = round.x[u] if is_index else game.middle + features @ u
        found["regret"] = round.loss - game.loss.value(rival, round.y)
        if game.convex_loss:
            found |= {"tangent": round.slope * (played - rival), "gradient": round.slope * features}
    else:
        if not is_index or game.linear:
            found["regret"] = round.loss - (round.y[u] if is_index else game.point_loss.value(u, round.y))
        if game.convex_loss:
            gradient = round.gradient
            found |= {"tangent": gradient @ played - (gradient[u] if is_index else gradient @ u), "gradient": gradient}
    return found


class Task:
    """Each of its `plans` is a list of duties which, with the induction, is enough. `k` picks one of a finite class."""

    def __init__(self, question: Question, model: Model, graphs: Graphs, k: int) -> None:
        self.question, self.claim, self.model, self.game = question, question.claim, model, model.game
        self.against = against = comparators_of(self.claim, self.game)
        self.notes: dict[str, Real] = {}  # what the proof is about, to be shown
        if getattr(against, "family", None) or (against is None and getattr(self.claim, "takes_u", False)):
            raise Unfit("the comparators are functions, and the rules know only experts and vectors")
        is_index, d = against is None or is_exactly(against, Finite), self.game.dimension
        self.u = np.array(Real(INDEX) if model.d else number(k)) if is_index else model.vector("u", (d,))
        self.facts = [] if is_index else model.within(against, self.u)
        self._graphs, self._example = graphs, range(d) if is_index else np.zeros(d)
        self.plans = [list(self._of_lemma(self.claim))] if isinstance(self.claim, Lemma) else list(self._of_claim())

    def _run(self, key: Hashable, trace: Callable[[], Graph], inputs: State) -> State:
        """Where the code would raise an error, its result isn't defined."""
        if (key := (key, self.u.ndim)) not in self._graphs:
            self._graphs[key] = trace()
        outputs = self.model.run(self._graphs[key], inputs | {"u": self.u})
        failed = outputs.pop("failed")
        return {name: entrywise(select, failed, number(math.nan), value) for name, value in outputs.items()}

    def _at(self, key: Hashable, function: Callable[..., object], place: int, state: State, t: Real) -> Reals:
        trace = functools.partial(self.model.trace.graph_of, function, place, u=self._example, t=0)
        return self._run((key, place), trace, state | {"t": np.array(t)})["result"]

    def _over(self, key: Hashable, function: Callable[..., object], round: Round) -> State:
        trace = functools.partial(self.model.trace.graph_over_round, function, round.place, u=self._example)
        return self._run((key, round.place), trace, round.before | round.moves)

    def _attribute(self, name: str) -> Reals:
        return self._at(name, lambda learner, *_: getattr(learner, name) * 1.0, 0, self.model.first, NO)

    def invariant(self, place: int, state: State, t: Real) -> Real:
        if (function := self.question.invariant) is None:
            return YES
        count = sum(each.default is each.empty for each in inspect.signature(function).parameters.values())

        def holds(learner: Learner, u: object, t: object) -> object:
            said = function(*{1: (learner,), 2: (learner, t)}.get(count, (learner, u, t)))
            truths = [np.asarray(each) for each in (said if isinstance(said, tuple | list) else [said])]
            if not truths or any(each.dtype != bool for each in truths):
                raise TypeError("an invariant returns true or false, or several of them")
            return functools.reduce(operator.and_, (np.all(each) for each in truths))

        truth: Real = self._at(function, holds, place, state, t).item()
        return truth

    def _potential(self, place: int, state: State, t: Real) -> Real:
        function: Any = self.question.potential
        value: Real = self._at(function, lambda *given: float(function(*given)), place, state, t).item()
        return value

    def _of_lemma(self, lemma: Lemma) -> Iterator[Duty]:
        constants = {name: value for name, value in lemma.parameters.items() if name in lemma.arguments}
        question, count = self.question, 3 + lemma.takes_u

        def function_for(learner: object, game: object) -> Any:
            swaps = {id(question.started.player): learner, id(question.example): game}
            return lemma.bound if question.given else rebound(lemma.bound, swaps)

        def slack(*given: Any) -> object:
            sides = function_for(given[0], given[1].game)(*given[:count], **constants)
            if not isinstance(sides, tuple | list) and not np.ndim(sides):
                raise TypeError("a lemma must return (left, right), and not one number or truth")
            left, right = sides
            return np.asarray(right) * 1.0 - np.asarray(left)

        if constants and not question.given:
            raise Unfit(frozen(min(constants)))
        function_for(question.started.player, question.example)  # a refusal here quotes no line of the trace
        for round in self.model.rounds:
            for each in self._over(lemma, slack, round)["result"].flat:
                yield at_least_0("the lemma holds", round, each)

    def _of_claim(self) -> Iterator[list[Duty]]:
        claim, game, model, last = self.claim, self.game, self.model, self.model.rounds[-1]
        if claim.penalty or claim.regret or not game.regret.is_external:
            raise Unfit("a potential proves a bound on the ordinary regret, with no penalty outside its formula")
        if game.feedback != "full":
            raise Unfit("a potential proves a bound only under full feedback")
        self._figures = {round: self._over(_regrets, _regrets, round) for round in model.rounds}
        self._own = "tangent" if claim.linearised else "regret"
        first = self._potential(0, model.first, NO)
        if self._is_odd_for_one(first):
            model.facts += (SEVERAL,)
        self.notes["The potential Φ is"] = self._potential(last.place, last.before, last.t)
        self.notes["The claim is"] = self._bound(Real(T), last.before, last.t)
        is_under_tangents = not (game.linear or is_own(game.loss) or game.loss.may_be_infinite)
        kinds = dict.fromkeys(["tangent", self._own] if is_under_tangents else [self._own])
        for kind in reversed(kinds) if self.u.ndim == 0 else kinds:
            for bound, duties in self._bounds(first) if f"result[{kind!r}]" in self._figures[last] else ():
                start = at_least_0("Φ starts within the claim", None, bound(model.first, NO) - first)
                yield [*duties, start, *(duty for round in model.rounds for duty in self._step(kind, bound, round))]

    def _is_odd_for_one(self, first: Real) -> bool:
        """A step that is tuned to ln d is 0 for one expert. Φ may divide by it, or the code may set that case apart."""
        steps = {name: value for name, value in self.model.tuned.items() if value.has(D)}
        at_one = {name: value.subs(D, 1) for name, value in steps.items()}
        is_apart = "d" in self.claim.names and any(value.has(If) for value in steps.values())
        return is_apart or any(Fact(term.xreplace(at_one), sign).is_plainly(False) for term, sign in first.needs)

    def _bounds(self, first: Real) -> Iterator[tuple[Bound, list[Duty]]]:
        """The claim itself, and other bounds that give it if the duties are met."""
        model, claim = self.model, functools.partial(self._bound, Real(T))
        yield claim, []
        if not (self.claim.every_round or "t" in self.claim.names):  # any bound will do that comes to it at t = T
            yield lambda state, t: self._bound(t, state, t), []
            horizon = self._horizon()
            same = Duty("T is the horizon that the step is tuned to", None, (horizon,), (Fact(horizon.term - T, "=="),))
            duties = [] if horizon.term == T else [same]
            yield lambda state, t: first + t / horizon * (self._bound(horizon, state, t) - first), duties
        start, states = claim(model.first, NO), map(model.after_play, model.rounds)
        yield lambda *_: start, [at_least_0("the claim never falls", x, claim(x.before, x.t) - start) for x in states]

    def _horizon(self) -> Real:
        """T, written by a step that is tuned to a power of it. The claim's rise is then a formula in that step."""
        for step, value in self.model.tuned.items():
            scale, rest = value.as_independent(T, as_Add=False)
            if rest.is_Pow and rest.base == T and rest.exp.is_Rational and rest.exp < 0:
                return (Real(scale, frozenset(needs(scale))) / Real(step)) ** Real(-1 / rest.exp)
        return Real(T)

    def _step(self, kind: str, bound: Bound, round: Round) -> Iterator[Duty]:
        model, old, new = self.model, (round.before, round.t), (round.after, round.t + YES)
        potential, later = self._potential(round.following, *new), model.after_play(model.rounds[round.following])
        rise = self._figure(kind, round).item() + potential - self._potential(round.place, *old)
        words = f"the round's {'regret' if kind == 'regret' else 'linearised regret'} and the rise of Φ"
        yield at_least_0(f"{words} are within the claim's rise", round, bound(*new) - bound(*old) - rise)
        legal = model.legal(self.game.action_space, round.results["prediction"])
        yield Duty("the prediction is legal", round, (), tuple(legal))
        yield at_least_0("Φ is never negative", later, self._potential(later.place, later.before, later.t))

    def _figure(self, name: str, round: Round) -> Reals:
        if f"result[{name!r}]" not in self._figures[round]:
            raise Unfit("the claim needs the gradient of a convex loss")
        return self._figures[round][f"result[{name!r}]"]

    def _bound(self, horizon: Real, state: State, t: Real) -> Real:
        game, low, high = self.game, number(self.game.low), number(self.game.high)
        d = Real(self.model.size) if game.d == game.dimension else number(game.d)
        sizes = {"T": horizon, "t": t, "d": d, "low": low, "high": high, "B": (high - low) / number(2)}
        return bound_of(self.claim, lambda term: sizes.get(term.name) or self._term(term, state), self._parameter)

    def _parameter(self, name: str, value: float) -> Real:
        return self._attribute(name).item() if self.question.is_learners(name, value) else number(value)

    def _term(self, term: Term, state: State) -> Real:
        model, claim = self.model, self.claim
        if term.name in ("norm(u)", "kl(u)"):
            return self._distance(term)
        if term.name == "best" and (claim.linearised or claim.against or formula_of(claim).in_u):
            raise Unfit("write loss(u) in place of best")
        if term.key not in model.first:  # a total is one more number of the state
            model.first[term.key] = np.array(NO)
            for round in model.rounds:
                round.before.setdefault(term.key, model.variables(term.name.replace("(u)", "_u"), (), term.key))
                round.after[term.key] = np.array(round.before[term.key].item() + self._summand(term, round))
        total: Real = state[term.key].item()
        return total

    def _summand(self, term: Term, round: Round) -> Real:
        """What holds for every u with its loss holds for the best u with `best`."""
        match term.name:
            case "V(u)":
                return self._figure(self._own, round).item() ** number(2)  # type: ignore[no-any-return]
            case "loss(u)" | "best":
                return round.results["loss"].item() - self._figure(self._own, round).item()  # type: ignore[no-any-return]
            case "squared_norms":
                return self._norm(self._figure("gradient", round), term.q) ** number(2)
            case "squared_hint_errors" if self.game.hints:
                return self._norm(self._figure("gradient", round) - round.moves["x"], term.q) ** number(2)
            case "squared_spreads":
                gradient = self._figure("gradient", round)
                return (self.model.least(list(-gradient)) + self.model.least(list(gradient))) ** number(2)
        raise Unfit(f"the rules don't know the term {term.name}")

    def _norm(self, vector: Reals, q: float) -> Real:
        sizes = vector if q % 2 == 0 else entrywise(OPERATIONS["abs"], vector)
        if q == math.inf:
            return -self.model.least(list(-sizes))
        return self.model.total(entrywise(operator.pow, sizes, number(q))) ** (YES / number(q))

    def _distance(self, term: Term) -> Real:
        model = self.model
        if term.name == "norm(u)" and self.u.ndim:
            return self._norm(self.u - self._start(), term.q)
        if not is_exactly(self.against, Simplex):
            raise Unfit(f"the rules know {term.name} only of a mix of the experts")
        prior = model.constant(np.array(self.claim.parameters.get("prior", np.ones(self.game.dimension)), float))
        mass = model.total(prior)
        return model.total(entrywise(lambda u, w: select(above(u, NO), u * logarithm(u * mass / w), NO), self.u, prior))

    def _start(self) -> Reals:
        """What norm(u) is measured from, as the auditor takes it."""
        model, given = self.model, self.claim.parameters
        weights = getattr(self.question.started.player, "weights", ())
        if "start" in given and self.claim.claimed:
            return model.constant(np.array(given["start"], float))
        if "start" not in given and not self.against.is_bounded:
            return model.constant(np.zeros(self.game.dimension))
        is_weights = np.array_equal(given.get("start", given.get("weights", math.nan)), weights)
        if is_weights and ("start" in given or self.game.forecasting):
            return self._attribute("weights")
        if "start" in given or self.game.x_size or model.trace.draws:
            raise Unfit("it isn't known what norm(u) is measured from")
        return model.run(model.trace.rounds[0], model.first | model.rounds[0].moves | {"t": np.array(YES)})[
            "prediction"
        ]
