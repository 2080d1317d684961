"""The outcome on which a prediction has the most regret against a reference action."""

import functools
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from ..kernels import Array, compiled, where
from ..rules import Game

CANDIDATES = 16  # extreme outcomes, unless the loss is linear
SAMPLES = 12  # of outcomes and of comparators, if it isn't convex
BESIDE = 1e-3  # of the range

Worst = Callable[[Array | float, Array], Array]  # the outcome for a prediction and a reference


class Reply(Protocol):
    def against(self, t: int, prediction: Any) -> Array | float:
        """The outcome in the row t. This runs in every round, so all else is settled before."""


Replies = Callable[[Array, Array, Array], Reply]  # takes each row's reference, share of the way to go, and y to go from


def replies_in(game: Game) -> Replies:
    if game.outcome_space.is_box and game.convex_loss and (game.linear or game.forecasting):
        return functools.partial(BySign if game.linear else ByLoss, game)
    return functools.partial(TowardsWorst, game, _at_extremes(game) if game.convex_loss else _at_jumps(game))


def _towards_ends(game: Game, shares: Array, y: Array) -> list[Array]:
    return [game.outcome_space.nearest(shares * end + (1 - shares) * y) for end in game.outcome_space.extent()]


@compiled
class BySign:
    """Under a linear loss, each coordinate goes up if the learner's is above the reference's."""

    def __init__(self, game: Game, references: Array, shares: Array, y: Array) -> None:
        self.down, self.up = _towards_ends(game, shares, y)
        self.references, self.y = references.copy(), np.zeros(game.y_size)

    def against(self, t: int, prediction: Any) -> Array:
        reference, up, down = self.references[t], self.up[t], self.down[t]
        self.y[:] = where(prediction > reference, up, down)
        return self.y


@compiled
class ByLoss:
    """A number goes towards the end of its range at which the regret is larger."""

    def __init__(self, game: Game, references: Array, shares: Array, y: Array) -> None:
        self.down, self.up = (each.ravel() for each in _towards_ends(game, shares, y))
        self.loss, (self.low, self.high), aims = game.loss, game.outcome_space.extent(), references[:, 0]
        at_low, at_high = (self.loss.values(aims, np.full_like(aims, end)) for end in (self.low, self.high))
        self.bars = at_high - at_low

    def against(self, t: int, prediction: Any) -> Any:
        gain = self.loss.value(prediction, self.high) - self.loss.value(prediction, self.low)
        return self.up[t] if gain > self.bars[t] else self.down[t]


class TowardsWorst:
    def __init__(self, game: Game, worst: Worst, references: Array, shares: Array, y: Array) -> None:
        self.game, self.worst, self.references, self.shares, self.y = game, worst, references, shares, y

    def against(self, t: int, prediction: Any) -> Array | float:
        share = self.shares.item(t)
        outcome = self.worst(prediction, self.references[t]) if share else self.y[t]
        if 0 < share < 1:
            outcome = self.game.outcome_space.nearest(share * outcome + (1 - share) * self.y[t])
        return self.game.as_move(outcome)


def _at_extremes(game: Game) -> Worst:
    space, loss = game.outcome_space, game.point_loss
    if game.linear:
        return lambda prediction, reference: space.lowest(reference - prediction)
    extremes = np.unique(space.extremes(np.random.default_rng(0), CANDIDATES), axis=0)

    def worst(prediction: Array | float, reference: Array) -> Array:
        with np.errstate(invalid="ignore"):  # where both losses are infinite, there is no regret
            regrets = loss.values(np.atleast_1d(prediction), extremes) - loss.values(reference, extremes)
        return extremes[np.nan_to_num(regrets).argmax(), :]

    return worst


def _at_jumps(game: Game) -> Worst:
    """A loss that isn't convex mostly jumps where the outcome passes an action, so outcomes beside those are tried too.

    The nearer the reference is to the centre, the more it stands for all the comparators, since no single action has
    their mean loss.
    """
    rng, actions, space, loss = np.random.default_rng(0), game.action_space, game.outcome_space, game.point_loss
    usual = np.unique(np.vstack([space.extremes(rng, SAMPLES), space.sample(rng, 4)]), axis=0)
    low, high = actions.extent() if np.isfinite(actions.extent()).all() else (game.low, game.high)
    spread = rng.permuted(np.tile(np.linspace(low, high, SAMPLES), (actions.size, 1)), axis=1).T
    comparators = np.unique(actions.nearest(spread), axis=0)

    @functools.lru_cache(maxsize=4096)
    def worst(action: tuple[float, ...], reference: tuple[float, ...]) -> Array:
        points, outcomes = np.array([action, reference]), usual
        if game.y_size == len(action):
            beside = [points + side * BESIDE * game.B for side in (-1, 0, 1)]
            outcomes = np.vstack([outcomes, space.nearest(np.vstack(beside))])
        share = min(float(np.abs(points[1] - (low + high) / 2).max()) / ((high - low) / 2 or 1.0), 1.0)
        own, aimed = (loss.values(point, outcomes) for point in (points[0], actions.nearest(points[1])))
        mean = np.mean([loss.values(point, outcomes) for point in comparators], axis=0)
        return outcomes[(own - share * aimed - (1 - share) * mean).argmax(), :]

    return lambda prediction, reference: worst(tuple(np.ravel(prediction)), tuple(reference))
