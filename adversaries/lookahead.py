import math
from typing import Any, ClassVar

import attrs
import numpy as np

from arena.comparators import Ball, Finite, Free, LinearClass, Simplex, default_family
from arena.errors import CannotPlay, InputError
from arena.kernels import Array
from arena.needs import BOX_OUTCOMES, GRADIENTS
from arena.rules import Adversary, Fork, Game, View
from arena.rules.parameters import whole

from ._costs import encoding_for, within

MAX_D = 1000
MAX_LINES = 10**5  # of play, tried in one round


@attrs.define(slots=False)
class Lookahead(Adversary):
    """Tries `breadth` moves on copies of the learner, `depth` rounds deep, and plays the one that promises most.

    A position is worth the learner's loss less a soft minimum of the comparators' losses, which hardens as the
    rounds run out: so it keeps several comparators in the race, and cashes one in at the end. `patience` scales
    the softness, and at 0 it is greedy for regret.
    """

    needs = (BOX_OUTCOMES, GRADIENTS)
    slow: ClassVar[bool] = True

    depth: int = attrs.field(default=2, metadata={"range": (1, 3)})
    breadth: int = attrs.field(default=5, metadata={"range": (2, 8)})
    patience: float = attrs.field(default=1.0, metadata={"range": (0.0, 3.0)})

    def start(self, game: Game, rng: np.random.Generator) -> None:
        within("patience", self.patience, 0, 1e6)
        moves = whole(self.breadth, "breadth", 2, MAX_LINES) * (2 if game.forecasting else 1)
        if moves ** whole(self.depth, "depth", 1, 20) > MAX_LINES:
            raise InputError(f"it would try {moves}^{self.depth} lines of play a round, and the limit is {MAX_LINES:,}")
        if game.dimension > MAX_D:
            raise CannotPlay(f"d is {game.dimension:,}, and its limit is {MAX_D:,}")
        self.game, self.rng = game, rng
        self.spread = game.action_spread if math.isfinite(game.action_spread) else 2 * game.B
        self.encoding = encoding_for(game) if not game.has_features else None
        self.comparators = _some_comparators(game)
        self.totals = np.zeros(self.comparators.size(game) if game.forecasting else len(self.comparators))

    def context(self, view: View) -> Array:
        return self._best_context(view.fork(), self.totals, view.t, self._rounds_ahead(view))[1]

    def outcome(self, view: View) -> Array:
        learner = view.fork()
        prediction = learner.predict(view.x) if self.game.hides_prediction else view.prediction
        y = self._best_outcome(learner, view.x, prediction, self.totals, view.t, self._rounds_ahead(view))[1]
        self.totals = self.totals + self._comparator_losses(view.x, y)
        return y

    def _rounds_ahead(self, view: View) -> int:
        return min(self.depth, self.game.rounds - view.t + 1)

    def _best_context(self, learner: Fork, totals: Array, t: int, depth: int) -> tuple[float, Array]:
        game, options = self.game, []
        if not game.forecasting:
            contexts = list(game.context_space.sample(self.rng, 1))
        elif game.advice:
            weights = learner.weights
            is_shown = weights is not None and weights.size == game.dimension
            contexts = self._candidates(np.asarray(weights if is_shown else -totals), totals)
        else:
            contexts = list(game.context_space.sample(self.rng, self.breadth))
        for x in contexts:
            asked = learner.fork() if depth > 1 and game.forecasting else learner
            options.append((self._best_outcome(asked, x, asked.predict(x), totals, t, depth)[0], x))
        return max(options, key=lambda option: option[0])

    def _best_outcome(
        self, learner: Fork, x: Array, prediction: Any, totals: Array, t: int, depth: int
    ) -> tuple[float, Array]:
        game, options = self.game, []
        for y in np.array([[game.low], [game.high]]) if game.forecasting else self._candidates(prediction, totals):
            after = totals + self._comparator_losses(x, y)
            if depth == 1:
                worth = -self._soft_minimum(after, game.rounds - t)
            else:
                child = learner.fork()
                child.update(x, y)
                worth = self._best_context(child, after, t + 1, depth - 1)[0]
            options.append((worth + game.score(np.atleast_1d(prediction), y), y))
        return max(options, key=lambda option: option[0])

    def _candidates(self, weights: Array, totals: Array) -> list[Array]:
        """Moves that charge the heavier half, all but the leader, the lighter half, the heaviest, then any."""
        assert self.encoding is not None
        d = self.game.dimension
        rank = np.argsort(np.argsort(-weights, kind="stable"))
        others = np.arange(d) != totals[:d].argmin()
        costs = [rank < d // 2, others, rank >= d // 2, rank == 0]
        if self.game.advice:  # under a curved loss, small differences between forecasts cost the learner more
            costs[1:1] = [np.ones(d), 1 - ~others * self.game.rounds ** -self.rng.random()]
        costs += list(self.rng.random((max(self.breadth - len(costs), 0), d)) < 0.5)
        return [self.encoding.encode(np.asarray(each, float)).copy() for each in costs[: self.breadth]]

    def _comparator_losses(self, x: Array, y: Array) -> Array:
        if self.game.forecasting:
            return np.asarray(self.comparators.losses(self.game, x[None], y)[0])
        return self.game.point_loss.values(self.comparators, y)

    def _soft_minimum(self, totals: Array, rounds_left: int) -> float:
        """While it is softer than the learner's own, a close race pays best; once it is harder, a clear lead does."""
        softness = self.patience * self.spread * rounds_left / 16
        least = float(totals.min())
        if not softness or least == math.inf:
            return least
        return least - softness * math.log(np.exp((least - totals) / softness).sum())


def _some_comparators(game: Game) -> Any:
    """Some comparators that stand for the game's class. In a game of points, the first d favour each coordinate."""
    against = game.comparators
    if game.forecasting:
        return against if isinstance(against, Finite) else Finite(None if game.advice else default_family(game))
    against = Ball(norm=1) if isinstance(against, Free) else against
    members = against if isinstance(against, LinearClass) else Simplex()
    axes = np.eye(game.dimension)
    corners = [members.lowest(direction) for direction in (-axes if isinstance(members, Simplex) else [*-axes, *axes])]
    return np.array(corners if game.linear else [*corners, np.mean(corners, axis=0)])
