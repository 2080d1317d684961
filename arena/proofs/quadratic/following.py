"""Traces round 1, and then any later round from a state that is unknown."""

import itertools
import keyword
import math
import re

import numpy as np
from sympy import Expr

from ...auditor import class_of
from ...auditor.terms import game_values
from ...comparators import Domain, Free
from ...comparators.classes.any_convex import AnyConvex
from ...kernels import Array
from ...tracing import Untraceable
from ...tracing.blind import Blind
from ...tracing.memory import Memory
from ...tracing.vectors import Vector
from ..exact.reals import Real
from ..exact.regions import RHO, T, is_continuous, meant, region, t, tidy
from ..exact.terms import ONE, ZERO, Unfit
from ..linear.claims import CONSTANT, NORM, multiples_in
from ..linear.family import curvature_of
from ..linear.following import Follower
from ..linear.reading import Linear
from ..linear.vectors import C, G, Query, U, Values, X, answer, collected, evaluate, multiples, needed, vectors_in
from ..question import Question
from .recurrence import Recurrence, Round

GUESSES = 8
RESERVED = r"[cugxhtT]|p\d+|rho|sqrt|log"
EARLY = "'"  # marks round 1's own vectors, so that a later round can't take them for its own
ALLOWED = (
    "the claim must be a formula in T and t, of arithmetic, logarithms and simple roots and with no min or max, "
    "plus multiples of norm(u)**2 and squared_norms(2) that have no t"
)


class TwoRounds(Follower):
    def __init__(self, question: Question, has_centre: bool) -> None:
        super().__init__(game := question.game, question.learner, f"the learner {question.name}", has_centre)
        self.question, self.radius = question, meant(float(self.region.reach(self.region.centre(game.dimension))))
        self.reach, self._mark = RHO if isinstance(game.domain, AnyConvex) else self.radius, EARLY
        self.blind = Blind(question.learner, game, self, T, Linear(region(None, self.radius)))
        self.numbers = self.blind.numbers()
        opening, self.memory = self._play(ONE)
        self.first, self.later = self._both(opening)

    def unknown(self, name: str) -> Expr:
        return Vector(name + self._mark)

    def _play(self, round: Expr) -> tuple[Round, Memory]:
        """The state that it leaves is by the names of the learner's attributes."""

        def own(vector: Expr) -> Expr:
            early = {each: Vector(each.name[:-1]) for each in vectors_in([vector]) if each.name.endswith(EARLY)}
            if early and not self._mark:
                raise Untraceable("it keeps the feedback of an earlier round")
            return collected(vector.xreplace(early))

        hint = self.unknown(X.name) if self.game.hints else None
        played = self.blind.predict(hint)
        self.blind.observe(round, hint, played, self.unknown(G.name))
        memory, queries = Memory(self.blind.player), [Query(own(p), how, own(z)) for p, how, z in self.queries]
        return Round(own(played - self.centre), queries, {name: own(v) for name, v in memory.vectors.items()}), memory

    def _both(self, opening: Round) -> tuple[Round, Round]:
        """Guesses which vectors never change or stay equal, and each number as a formula in t. A round confirms it."""
        memory, vectors, symbols = self.memory, opening.after, _symbols(list(opening.after))
        shifts = {name: self.centre if each.diff(C) == 1 else ZERO for name, each in vectors.items()}
        still = {name for name, each in vectors.items() if vectors_in([each]) in ([], [C])}
        likeness: dict[str, object] = dict(vectors)  # those that have been alike in every guess share a symbol
        known = {name: meant(n) for name, n in memory.numbers.items()}
        guesses, changing = dict(known), set[str]()
        self.blind.read, self._mark = Linear(region(2, self.radius)), ""
        for _ in range(GUESSES):
            firsts = {likeness[name]: name for name in reversed(vectors) if name not in still}
            twins = {name: firsts[likeness[name]] for name in vectors if name not in still}
            state = {name: shifts[name] + symbols[twin] for name, twin in twins.items()}
            self.queries, self.blind.player = [], memory.recalled(state, {name: guesses[name] for name in changing})
            later, after = self._play(t)
            if name := memory.difference(after):
                raise Untraceable(f"the form of {name} changes after the first round")
            moved = {name for name in still if later.after[name] != vectors[name]}
            parted = {name for name, twin in twins.items() if later.after[name] != later.after[twin]}
            now = {name: meant(n) for name, n in after.numbers.items()}
            wrong = {
                name
                for name, guess in guesses.items()
                if tidy(now[name] - guess.subs(t, t + 1)) != 0
                or tidy(guess.subs(t, 2) - known[name]) != 0
                or (name not in changing and after.numbers[name] != memory.numbers[name])
            }
            if not moved | parted | wrong:
                kept = [name for name, twin in twins.items() if name == twin]
                states = ({symbols[name]: x.after[name] - shifts[name] for name in kept} for x in (opening, later))
                return _pruned(opening._replace(after=next(states)), later._replace(after=next(states)))
            still, changing = still - moved, changing | wrong
            likeness = {name: (each, later.after[name]) for name, each in likeness.items()}
            for name in wrong:
                rise = tidy(now[name] - guesses[name])
                guesses[name] = now[name].subs(t, t - 1) if rise.has(t) else known[name] + (t - 2) * rise
        raise Untraceable(f"{min(wrong | moved | parted)} changes in a way that has no simple formula in t")

    def points_played(self, domain: Domain, hints: Array, gradients: Array) -> Array:
        centre, points = domain.centre(gradients.shape[1]), []
        values: Values = {T: len(gradients), RHO: domain.reach(centre), C: centre}
        for k, (hint, gradient) in enumerate(zip(hints, gradients, strict=True)):
            round = self.later if k else self.first
            values |= {t: k + 1, G: gradient, X: hint}
            answer(round.queries, domain, values)
            points.append(evaluate(round.played, values) + centre)
            values |= {name: evaluate(each, values) for name, each in round.after.items()}
        return np.array(points)

    @np.errstate(all="ignore")
    def may_overflow(self, horizon: int) -> bool:
        """Whether the rounds of a game, taken together, stretch what any of them adds to the state past 1e150."""
        rounds, state = np.unique(np.geomspace(2, horizon + 1, 100).astype(int)), self.later.after
        values: Values = {t: rounds.astype(float), T: float(horizon), RHO: float(self.radius)}
        steps = np.zeros((len(rounds), len(state), len(state)))
        for (i, new), (j, old) in itertools.product(enumerate(state.values()), enumerate(state)):
            steps[:, i, j] = evaluate(multiples(new).get(old, ZERO), values)
        squares = added = np.eye(len(state))
        for step, length in zip(steps, np.diff(rounds), strict=False):  # a step changes little within such a stretch
            power = np.linalg.matrix_power(step, length)
            squares = power @ squares @ power.T + added
        return not (squares < 1e300).all()

    def recurrence(self) -> Recurrence:
        game, claim = self.game, self.question.claim
        is_any, is_free = isinstance(game.domain, AnyConvex), isinstance(game.domain, Free)
        sizes = {name: meant(float(n)) for name, n in game_values(game).items() if name != "d" or not is_any}
        weights = multiples_in(claim, sizes | {"T": T, "t": t}, self._parameter, where := region(1, self.radius))
        bound, norm, squares = (weights.pop(name, ZERO) for name in (CONSTANT, NORM, "squared_norms"))
        if weights or norm.has(t) or squares.has(t) or not all(is_continuous(x, where) for x in (bound, norm, squares)):
            raise Unfit(ALLOWED)
        if norm != 0 and game.hints:
            raise Unfit("with hints, the claim can't have norm(u)")
        later_terms, (mu, smooth) = [(squares, G)] if squares != 0 else [], curvature_of(game)
        start = -self.centre if is_free else self.first.played
        return Recurrence(
            first=self.first,
            later=self.later,
            radius=None if isinstance(class_of(claim, game), Free) else self.radius,
            reach=self.reach if "reach" in self.read else self.radius,
            centre_norm=meant(float(np.linalg.norm(self.region.centre(game.dimension)))),
            holds_origin=is_any,
            is_free=is_free,
            steepest=meant(game.outcome_space.radius(2)),
            strongly_convex=meant(mu),
            smooth=meant(smooth) if smooth < math.inf else None,
            bound=bound,
            every_round=claim.every_round or "t" in claim.names,
            first_terms=[(norm, U - start), *later_terms] if norm != 0 else later_terms,
            later_terms=later_terms,
        )

    def _parameter(self, name: str, value: float) -> Real:
        if not self.question.is_learners(name, value):
            return Real(meant(value)) if math.isfinite(value) else Real(ZERO) / Real(ZERO)
        if name not in self.numbers:
            raise Unfit(f"the claim names {name}, which the learner doesn't hold as a plain number")
        return Real(meant(self.numbers[name]))


def _symbols(names: list[str]) -> dict[str, Expr]:
    """Each is named after its attribute, if that is free."""
    symbols: dict[str, Expr] = {}
    for name in names:
        word = "_".join(re.findall("[A-Za-z0-9]+", name.removeprefix("self.")))
        if not word.isidentifier() or keyword.iskeyword(word) or re.fullmatch(RESERVED, word):
            word = f"the_{word}"
        while Vector(word) in symbols.values():
            word += "2"
        symbols[name] = Vector(word)
    return symbols


def _pruned(first: Round, later: Round) -> tuple[Round, Round]:
    """Without the state and the queries that no prediction depends on."""

    def keeping(round: Round, live: set[Expr]) -> Round:
        after = {name: each for name, each in round.after.items() if name in live}
        return Round(round.played, needed(round.queries, [round.played, *after.values()]), after)

    live: set[Expr] = set()
    while more := (later.after.keys() & vectors_in(keeping(later, live).vectors)) - live:
        live |= more
    return keeping(first, live), keeping(later, live)
