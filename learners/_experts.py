"""The reductions that let a rule for weights play any game, each written once.

A learner keeps weights on the `Panel` that `experts_of` gives it. They turn its weights into a prediction, and the
feedback into a loss, a gradient or a regret for each expert. An array that they return lasts until their next call.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from arena.comparators import Family, Finite, Simplex, default_family
from arena.errors import CannotPlay
from arena.kernels import Array, compiled, dot, inline, loops_for, rebase, reweigh, softmin, total, where
from arena.losses import Loss
from arena.needs import FEATURES
from arena.rules import Feedback, Game, Transcript

from ._needs import ANY_OUTCOME, require

IN_RANGE = "the family's values are known to stay in the range"
BOUNDED = "the gradients are bounded"
UNMOVED = "no prediction was moved off the bottom of the range, where the loss may be infinite"
EXP_CONCAVE = "the loss is η-exp-concave (square loss: η ≤ 1/(8B²))"
INFINITE_LOSS = 1e100  # stands for one, so that totals can still be subtracted

Move: TypeAlias = float | Array  # a forecast or a point
Hypotheses: TypeAlias = dict[str, bool | Callable[[Transcript], bool]]


@compiled
class Panel:
    """In a game of points the experts are the coordinates, and the weights are the point played.

    If `linearised`, an expert's loss is its entry of the gradient. That is the gradient trick: by convexity, a bound
    against each expert then holds against every mix of them.
    """

    family: Family | None = None
    in_range = True  # whether the advice is known to stay in the game's range
    exp_concavity = 0.0  # of the experts' losses

    def __init__(self, game: Game, size: int, linearised: bool) -> None:
        self.game, self.size, self.linearised = game, size, linearised
        self.out, self.may_be_infinite = np.zeros(size), game.loss.may_be_infinite

    def softmin(self, totals: Array, eta: float, weights: Array) -> None:
        """Sets the weights ∝ exp(-eta · totals). Setting them here lets `Sleeping` share them among those awake."""
        softmin(totals, eta, weights)

    def reweigh(self, totals: Array, eta: float, weights: Array) -> None:
        """The same for a finite rate above 0. It also subtracts the least total from all, to keep their precision."""
        reweigh(totals, eta, weights)

    def normalise(self, weights: Array) -> None:
        """Scales weights ≥ 0 to sum to 1, or makes them uniform if all are 0."""
        _normalise(weights)

    def mix(self, weights: Array, x: Array) -> Move:
        """The prediction of weights that were set by `softmin` or `normalise`."""
        self.leave_out_sleepers(weights, x)
        return self.mean(weights, x)

    def leave_out_sleepers(self, weights: Array, x: Array) -> None:
        pass

    def mean(self, weights: Array, x: Array) -> Move:
        return weights

    def combine(self, weights: Array, x: Array) -> Move:
        """The prediction of any weights, which need not sum to 1."""
        return weights

    def advice(self, x: Array, stand_in: float) -> Array:
        """Each expert's forecast, with `stand_in` for one that is asleep."""
        return x

    def gradient(self, feedback: Feedback) -> Array:
        """The gradient of the round's loss in the weights. An infinite loss has none, and teaches nothing."""
        if self.may_be_infinite and feedback.loss == math.inf:
            self.out[:] = 0.0
            return self.out
        gradient: Array = feedback.gradient
        return gradient

    def losses(self, feedback: Feedback) -> Array:
        return self.gradient(feedback)

    def regrets(self, feedback: Feedback) -> Array:
        """r: the learner's loss less each expert's."""
        gradient = self.gradient(feedback)
        self.out[:] = dot(feedback.prediction, gradient) - gradient
        return self.out

    def gradient_bound(self, q: float) -> float:
        """A bound on the gradient's q-norm, for predictions in the range or the domain."""
        return self.game.gradient_bound(q)

    @property
    def spread(self) -> float:
        """s: the most by which two experts' losses differ in a round. Rules divide by it, so it is never 0."""
        least, most = self.game.slope_range
        return most - least or 1.0

    @property
    def comparators(self) -> Finite | Simplex:
        return Simplex(family=self.family) if self.linearised else Finite(self.family)

    @property
    def bounded(self) -> Hypotheses:
        """The hypotheses under which the losses spread over at most s."""
        return {IN_RANGE: self.in_range, BOUNDED: self.spread < math.inf}

    @property
    def unmoved(self) -> Hypotheses:
        """The hypotheses under which each prediction is the weighted mean."""
        return {}

    def regret_table(self, transcript: Transcript) -> Array:
        """r, from the moves alone, with a row for each round and a column for each expert."""
        offers, table = self._offers_and_regrets(transcript)
        # Where the experts agree, r is only rounding, and a bound made of that would decide nothing.
        agree = np.nanmin(offers, axis=1) == np.nanmax(offers, axis=1)
        return np.where(agree[:, None] | np.isnan(offers), 0.0, table)

    def _offers_and_regrets(self, moves: Transcript) -> tuple[Array, Array]:
        slopes = moves.slopes
        return slopes, (slopes * moves.predictions).sum(axis=1, keepdims=True) - slopes


@compiled
class Forecasters(Panel):
    """The experts advise numbers, and the prediction is their weighted mean."""

    def __init__(self, game: Game, size: int, linearised: bool) -> None:
        super().__init__(game, size, linearised)
        self.loss, self.middle, self.forecasts = game.loss, game.middle, np.zeros(size)
        self.exp_concavity = 0.0 if linearised else game.exp_concavity
        self.floor, self.ceiling = -math.inf, math.inf
        if self.may_be_infinite:
            # A mean can round to an end of the range, where the loss is infinite, while an expert still doubts it.
            self.floor = game.low + max(math.ulp(game.low), 1e-100 * game.B)
            self.ceiling = game.high - max(math.ulp(game.high), 1e-100 * game.B)

    def mean(self, weights: Array, x: Array) -> Move:
        mean = dot(weights, self.advice(x, 0.0))
        return min(max(mean, self.floor), self.ceiling) if self.may_be_infinite else mean

    @property
    def unmoved(self) -> Hypotheses:
        return {UNMOVED: lambda moves: moves.predictions.min() > self.floor} if self.floor > -math.inf else {}

    def combine(self, weights: Array, x: Array) -> Move:
        return self.middle + dot(weights, self.advice(x, self.middle) - self.middle)

    def gradient(self, feedback: Feedback) -> Array:
        slope = 0.0 if self.may_be_infinite and feedback.loss == math.inf else feedback.slope
        self.out[:] = slope * (self.advice(feedback.x, feedback.prediction) - self.middle)
        return self.out

    def losses(self, feedback: Feedback) -> Array:
        if self.linearised:
            return self.gradient(feedback)
        losses_of(self.loss, self.advice(feedback.x, feedback.prediction), feedback.y, self.out)
        if self.may_be_infinite:
            self.out[:] = np.minimum(self.out, INFINITE_LOSS)
        return self.out

    def regrets(self, feedback: Feedback) -> Array:
        if self.linearised:
            self.out[:] = feedback.slope * (feedback.prediction - self.advice(feedback.x, feedback.prediction))
        else:
            self.out[:] = feedback.loss - self.losses(feedback)
        return self.out

    def _offers_and_regrets(self, moves: Transcript) -> tuple[Array, Array]:
        offers = np.asfortranarray(Finite(self.family).advice(moves.x))  # NumPy is slow along short rows
        if self.linearised:
            return offers, moves.slopes[:, None] * (moves.predictions[:, None] - offers)
        return offers, moves.losses[:, None] - self.game.losses(offers, moves.y[:, None])

    def gradient_bound(self, q: float) -> float:
        return float(max(map(abs, self.game.slope_range)) * self.game.B * self.size ** (1 / q))

    @property
    def spread(self) -> float:
        return (2 * self.gradient_bound(math.inf) if self.linearised else self.game.action_spread) or 1.0


@compiled
class Functions(Forecasters):
    """Regression: the experts are a family of functions, and advise their values at x."""

    family: Family

    def __init__(self, game: Game, family: Family, linearised: bool) -> None:
        super().__init__(game, family.size, linearised)
        self.family, self.in_range = family, family.stays_within(game.low, game.high)

    def advice(self, x: Array, stand_in: float) -> Array:
        self.family.advise(x, self.forecasts)
        return self.forecasts


@compiled
class Sleeping(Forecasters):
    """A sleeper has no weight, and is taken to repeat the learner's prediction, so it gains and loses nothing.

    Exponential weights are worked out afresh from their totals, because all who are awake may have underflowed.
    """

    def __init__(self, game: Game, size: int, linearised: bool) -> None:
        super().__init__(game, size, linearised)
        self.scores, self.eta, self.exponential = np.zeros(size), 1.0, True  # what the weights were last set from

    def softmin(self, totals: Array, eta: float, weights: Array) -> None:
        self.scores[:] = totals
        self.eta, self.exponential = eta, True
        softmin(totals, eta, weights)

    def reweigh(self, totals: Array, eta: float, weights: Array) -> None:
        rebase(totals)
        self.softmin(totals, eta, weights)

    def normalise(self, weights: Array) -> None:
        self.scores[:] = weights
        self.exponential = False
        _normalise(weights)

    def leave_out_sleepers(self, weights: Array, x: Array) -> None:
        weightless = math.inf if self.exponential else 0.0
        weights[:] = where(np.isnan(x), weightless, self.scores)
        if self.exponential:
            softmin(weights, self.eta, weights)
            return
        if total(weights) == 0:
            weights[:] = where(np.isnan(x), 0.0, 1.0)
        _normalise(weights)

    def advice(self, x: Array, stand_in: float) -> Array:
        self.forecasts[:] = where(np.isnan(x), stand_in, x)
        return self.forecasts


@inline
def _normalise(weights: Array) -> None:
    mass = total(weights)
    if mass > 0:
        weights /= mass
    else:
        weights[:] = 1 / weights.size


@inline
def losses_of(loss: Loss, forecasts: Array, y: float, out: Array) -> None:
    out[:] = loss.values(forecasts, y)  # type: ignore[arg-type]


@loops_for(losses_of)
def _losses_of(loss: Loss, forecasts: Array, y: float, out: Array) -> None:
    for k in range(min(forecasts.size, out.size)):
        out[k] = loss.value(forecasts[k], y)


def experts_of(game: Game, family: Family | None = None, gradient_trick: bool = False) -> Panel:
    """In a game of points the gradient trick is always on, and changes nothing if the loss is linear."""
    require(ANY_OUTCOME, game)
    if game.has_features:
        if family is None and not FEATURES.is_met(game):
            raise CannotPlay("its default functions are of x in [0, 1]^d, so here it needs a family")
        return Functions(game, family or default_family(game), bool(gradient_trick))
    if family is not None:
        raise CannotPlay("a family of functions needs the regression game")
    if game.advice:
        return (Sleeping if game.sleeping else Forecasters)(game, game.dimension, bool(gradient_trick))
    return Panel(game, game.dimension, not game.linear)
