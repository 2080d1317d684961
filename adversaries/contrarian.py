from typing import Any

import attrs
import numpy as np

from arena.kernels import Array, compiled, inline, loops_for, where
from arena.losses import Loss
from arena.needs import BOX_OUTCOMES
from arena.rules import Adversary, Game, View

TRIES = 8
TIE = 1e-12  # weights this near the centre, relative to it, differ from it only by rounding


@inline
def _far_end(loss: Loss, prediction: float, low: float, high: float) -> float:
    return low if loss.value(prediction, low) > loss.value(prediction, high) else high


@inline
def _far_ends(loss: Loss, point: Array, low: float, high: float, out: Array) -> None:
    at_low, at_high = (loss.values(point, np.full(point.size, end)) for end in (low, high))
    out[:] = np.where(at_low > at_high, low, high)


@loops_for(_far_ends)
def _each_far_end(loss: Loss, point: Array, low: float, high: float, out: Array) -> None:
    for k in range(point.size):
        out[k] = _far_end(loss, point[k], low, high)


@compiled
class FarEnd:
    def __init__(self, game: Game) -> None:
        self.game, self.y = game, np.full(game.y_size, game.high)

    def against(self, prediction: Any) -> Any:
        return _far_end(self.game.loss, prediction, self.game.low, self.game.high)


@compiled
class FarEnds(FarEnd):
    """For a loss that is summed over the coordinates."""

    def against(self, point: Array) -> Array:
        _far_ends(self.game.loss, point, self.game.low, self.game.high, self.y)
        return self.y


@compiled
class ChargeHeaviest(FarEnd):
    def __init__(self, game: Game) -> None:
        super().__init__(game)
        centre = game.domain.centre(game.dimension)
        # Charging all of a tie, or none of it, would cost the learner no regret: the first half pays.
        sides = np.where(np.arange(game.dimension) < game.dimension / 2, -1, 1)
        self.level = centre + sides * (TIE * np.abs(centre) + 5e-324)

    def against(self, point: Array) -> Array:
        low, high = self.game.low, self.game.high
        self.y[:] = where(point > self.level, high, low)
        return self.y


@compiled
class CostliestCorner(FarEnd):
    def against(self, point: Array) -> Array:
        for k in range(point.size):
            self.y[k] = self.game.low
            at_low = self.game.point_loss.value(point, self.y)
            self.y[k] = self.game.high
            if at_low > self.game.point_loss.value(point, self.y):
                self.y[k] = self.game.low
        return self.y


class CostliestExtreme:
    """For outcomes that aren't a box. It tries some extreme points, and those that lie with or against the point."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        self.game, self.rng = game, rng
        self.centre = game.action_space.centre

    def against(self, prediction: Any) -> Array:
        point, space, loss = np.atleast_1d(prediction), self.game.outcome_space, self.game.point_loss
        moves = np.vstack([space.extremes(self.rng, TRIES), space.sample(self.rng, TRIES)])
        if space.size == point.size and (lean := point - self.centre).any():
            moves = np.vstack([space.lowest(-lean), space.lowest(lean), moves])
        costs = loss.values(point, moves) - (moves @ self.centre if self.game.linear else 0.0)
        return np.asarray(moves[costs.argmax()])


@compiled
@attrs.define(slots=False)
class Contrarian(Adversary):
    """Draws x at random, then picks the y that costs the learner most.

    Under linear losses it charges the weights that are above the domain's centre.
    """

    def start(self, game: Game, rng: np.random.Generator) -> None:
        curved = FarEnds if isinstance(game.loss, Loss) else CostliestCorner
        corners = FarEnd if game.forecasting else ChargeHeaviest if game.linear else curved
        self.reply: Any = corners(game) if BOX_OUTCOMES.is_met(game) else CostliestExtreme(game, rng)

    def outcome(self, view: View) -> Any:
        return self.reply.against(view.prediction)
