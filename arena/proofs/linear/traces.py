"""A learner's whole game, as linear combinations of a few unknown vectors."""

import contextlib
import itertools

import numpy as np
from sympy import Expr

from ...comparators import Domain, Free
from ...comparators.classes.any_convex import AnyConvex
from ...kernels import Array
from ...rules import Game, Learner
from ...tracing import Untraceable
from ...tracing.blind import Blind
from ...tracing.vectors import Vector
from .family import curvature_of, real_games
from .following import CALLS_TYPE, Follower, arrivals, has_own_centre, play_numbers
from .reading import Linear
from .vectors import C, U, Values, answer, evaluate, multiples

ROUNDING = 1e-14  # how far from 1 the weights of a mix, such as 1 - γ and γ, may sum
TRIALS = 8
OFF_CENTRE = (
    "the learner uses both the origin and its domain's centre, which in some sets are apart. Make all its points from "
    "one of the two"
)


class Trace(Follower):
    """The feedback of round t comes `delays[t - 1]` rounds late. `radii` bounds each unknown vector's length."""

    def __init__(self, game: Game, learner: Learner, who: str, delays: tuple[int, ...], has_centre: bool) -> None:
        super().__init__(game, learner, who, has_centre)
        centre, self.delays, self.curvature = self.region.centre(game.dimension), delays, curvature_of(game)
        self.reach, self.gradient_bound = float(self.region.reach(centre)), game.outcome_space.radius(2)
        self.gradients, self.hints, self.slopes_at_u = (
            [Vector(f"{name}{t}") for t in range(game.rounds) if is_used]
            for name, is_used in (("g", True), ("x", game.hints), ("h", self.curvature[0]))
        )
        self.radii = {C: float(np.linalg.norm(centre)) or self.reach, U: self.reach}
        self.radii |= dict.fromkeys(self.gradients + self.hints + self.slopes_at_u, self.gradient_bound)
        self.played: list[Expr] = []
        self.trials: list[Game] = []  # the real games that it was checked on
        self.doubt: str | None = None  # why it may not stand for every legal game
        blind, hints = Blind(learner, game, self, game.rounds, Linear()), dict(enumerate(self.hints))
        for t, arrived in enumerate(arrivals(delays)):
            self.played.append(blind.predict(hints.get(t)) - self.centre)
            if not (isinstance(game.domain, Free) or self._is_in_domain(self.played[t])):
                raise Untraceable(
                    f"it may leave the domain in round {t + 1}: it plays no mix of the points that it was given"
                )
            for k in arrived:
                blind.observe(k + 1, hints.get(k), self.centre + self.played[k], self.gradients[k])

    @classmethod
    def checked(cls, game: Game, learner: Learner, who: str, delays: tuple[int, ...]) -> "Trace":
        rng, games, is_any = np.random.default_rng(0), real_games(game), isinstance(game.domain, AnyConvex)
        play_numbers(games[0], learner, who, delays, rng)  # it shows an ordinary bug as one
        trace = cls(game, learner, who, delays, has_own_centre(game))
        played = [each for each in itertools.islice(itertools.cycle(games), TRIALS) if trace.compare(each, delays, rng)]
        trace.trials = [each for each in games if each in played]
        if is_any and "centre" in trace.read and not trace._ignores_the_origin():
            trace.doubt = OFF_CENTRE
        if (is_any or not game.linear) and "type" in trace.read:
            trace.doubt = CALLS_TYPE
        return trace

    def unknown(self, name: str) -> Expr:
        self.radii[Vector(name)] = self.reach
        return Vector(name)

    def ask(self, method: str, argument: Expr) -> Expr:
        is_kept = method == "project" and self._is_in_domain(argument - self.centre)
        return argument if is_kept else super().ask(method, argument)

    def _is_in_domain(self, point: Expr) -> bool:
        """Whether it is a mix of the centre and the points that the domain returned."""
        weights, answers = multiples(point), {query.answer for query in self.queries}
        shares = [weight for vector, weight in weights.items() if vector in answers]
        strays = sum(
            abs(float(w)) * self.radii[vector] / self.reach for vector, w in weights.items() if vector not in answers
        )
        return strays + float(max(sum(shares) - 1, 0) - sum(share for share in shares if share < 0)) <= ROUNDING

    def _rows(self) -> Array:
        """For each point played and each query, the multiple of each unknown vector."""
        points = [*self.played, *(query.argument for query in self.queries)]
        return np.array([[multiples(point).get(vector, 0) for vector in self.radii] for point in points], float)

    def _ignores_the_origin(self) -> bool:
        """The program puts the centre of `any` at the origin, and a box may have it elsewhere. That must not matter."""
        with contextlib.suppress(Untraceable):
            moved = Trace(self.game, self.learner, self.who, self.delays, has_centre=True)
            return bool(np.abs(moved._rows()[:, 0]).max() <= ROUNDING)
        return False

    def is_like(self, other: "Trace", scale: float) -> bool:
        """Whether it is the other trace, but for steps along the gradients and hints that are `scale` times as long."""
        if [query.method for query in self.queries] != [query.method for query in other.queries]:
            return False
        stretch = [scale if vector in self.gradients + self.hints else 1 for vector in self.radii]
        return np.allclose(self._rows(), other._rows() * stretch, rtol=1e-12, atol=0)

    def values(self, domain: Domain, hints: Array, gradients: Array) -> Values:
        """In a real game. u is left at the centre."""
        values: Values = dict.fromkeys(self.radii, np.zeros(gradients.shape[1]))
        values |= dict(zip(self.gradients + self.hints, [*gradients, *hints], strict=False))
        values[C] = domain.centre(gradients.shape[1])
        answer(self.queries, domain, values)
        return values

    def points_played(self, domain: Domain, hints: Array, gradients: Array) -> Array:
        values = self.values(domain, hints, gradients)
        return np.array([evaluate(point, values) + values[C] for point in self.played])
