"""Losses of a predicted number."""

import contextlib
import math
from collections.abc import Callable
from typing import ClassVar

import attrs
import numpy as np

from ..errors import InputError
from ..forms import is_own
from ..kernels import Array, compiled, dot, inline, loops_for, total
from .base import BaseLoss, Range, blaming

SHARES = (np.arange(1, 25) * (math.sqrt(5) - 1) / 2 % 1).tolist()  # of a range: spread evenly, but with no period


class Loss(BaseLoss):
    """A loss of a predicted number. A subclass gives `value` and, if it is convex in the prediction, `slope`.

    Both take two floats, the prediction and the outcome y, and return a float. `values` and `slopes` are the same for
    arrays that broadcast together, and a subclass may give those too, for speed.

    In a game of points it is summed over the coordinates. The bounds below come from the ends of the range, which is
    right if the slope is monotone in y. If an outcome in between is found to break them they are infinite, and you
    must override `slope_range`.
    """

    closed_forms = (*BaseLoss.closed_forms, "spread", "values", "slopes", "summed", "slopes_into")

    @property
    def has_gradient(self) -> bool:
        return type(self).slope is not Loss.slope

    def value(self, prediction: float, y: float) -> float:
        raise NotImplementedError(f"{type(self).__name__} has no value(prediction, y)")

    def slope(self, prediction: float, y: float) -> float:
        """A subgradient in the prediction."""
        raise NotImplementedError(f"{type(self).__name__} has no slope(prediction, y)")

    def values(self, predictions: Array, y: Array) -> Array:
        with blaming(self):
            return np.asarray(np.vectorize(self.value, otypes=[float])(predictions, y))

    def slopes(self, predictions: Array, y: Array) -> Array:
        with blaming(self):
            return np.asarray(np.vectorize(self.slope, otypes=[float])(predictions, y))

    def summed(self, point: Array, y: Array) -> float:
        loss = 0.0
        for k in range(point.size):
            loss += self.value(point[k], y[k])
        return loss

    def slopes_into(self, point: Array, y: Array, out: Array) -> Array:
        for k in range(point.size):
            out[k] = self.slope(point[k], y[k])
        return out

    def slope_range(self, predictions: Range, y: Range) -> Range:
        """The least and the greatest slope, for predictions and outcomes in these ranges."""
        if not self.has_gradient:
            return -math.inf, math.inf
        with blaming(self), np.errstate(all="ignore"):
            corners = [float(self.slope(prediction, outcome)) for prediction in predictions for outcome in y]
            least, most = min(corners), max(corners)
            is_known = not any(map(math.isnan, corners)) and self._stays_within(least, most, predictions, y)
        return (least, most) if is_known else (-math.inf, math.inf)

    def _stays_within(self, least: float, most: float, predictions: Range, y: Range) -> bool:
        """Whether the slope does, at some outcomes between the ends."""
        slack = 1e-9 * max(-least, most)
        for share in SHARES if is_own(self) else ():
            with contextlib.suppress(Exception):  # a loss of labels may have no meaning between them
                slopes = [self.slope(prediction, y[0] + share * (y[1] - y[0])) for prediction in predictions]
                if min(slopes) < least - slack or max(slopes) > most + slack:
                    return False
        return True

    def steepest(self, predictions: Range, y: Range) -> float:
        return max(map(abs, self.slope_range(predictions, y)))

    def spread(self, low: float, high: float) -> float:
        """The most by which two predictions' losses differ, with both and the outcome in [low, high]."""
        return self.steepest((low, high), (low, high)) * (high - low)


@inline
def _summed(loss: Loss, point: Array, y: Array) -> float:
    return total(loss.values(point, y))


@inline
def _slopes_into(loss: Loss, point: Array, y: Array, out: Array) -> Array:
    out[:] = loss.slopes(point, y)
    return out


loops_for(_summed)(Loss.summed)
loops_for(_slopes_into)(Loss.slopes_into)


class _Elementwise(Loss):
    """A loss whose formulas work on arrays, and on exact fractions, as they stand."""

    def values(self, predictions: Array, y: Array) -> Array:
        return np.asarray(self.value(predictions, y))  # type: ignore[arg-type]

    def slopes(self, predictions: Array, y: Array) -> Array:
        return np.asarray(self.slope(predictions, y))  # type: ignore[arg-type]

    def summed(self, point: Array, y: Array) -> float:
        return _summed(self, point, y)

    def slopes_into(self, point: Array, y: Array, out: Array) -> Array:
        return _slopes_into(self, point, y, out)


@compiled
@attrs.frozen(slots=False)
class Square(_Elementwise):
    """(prediction - y)²."""

    never_negative: ClassVar[bool] = True

    def value(self, prediction: float, y: float) -> float:
        error = prediction - y
        return error * error

    def slope(self, prediction: float, y: float) -> float:
        return 2 * (prediction - y)

    def spread(self, low: float, high: float) -> float:
        return (high - low) ** 2

    def exp_concavity(self, low: float, high: float) -> float:
        return 1 / (2 * (high - low) ** 2)

    def strong_convexity(self) -> float:
        return 2.0


@compiled
@attrs.frozen(slots=False)
class Absolute(_Elementwise):
    """|prediction - y|."""

    never_negative: ClassVar[bool] = True

    def value(self, prediction: float, y: float) -> float:
        return abs(prediction - y)

    def slope(self, prediction: float, y: float) -> float:
        return 1.0 * (prediction > y) - 1.0 * (prediction < y)

    def slope_range(self, predictions: Range, y: Range) -> Range:
        return -1.0, 1.0


@compiled
@attrs.frozen(slots=False)
class Pinball(_Elementwise):
    """The loss of a quantile: `quantile` for each unit below the outcome, 1 - `quantile` for each unit above."""

    never_negative: ClassVar[bool] = True

    quantile: float = attrs.field(default=0.5, converter=float)

    def __attrs_post_init__(self) -> None:
        if not 0 < self.quantile < 1:
            raise InputError(f"pinball's quantile must lie between 0 and 1, not {self.quantile}")

    def value(self, prediction: float, y: float) -> float:
        return (prediction - y) * ((prediction > y) - self.quantile)

    def slope(self, prediction: float, y: float) -> float:
        return (1 - self.quantile) * (prediction > y) - self.quantile * (prediction < y)

    def slope_range(self, predictions: Range, y: Range) -> Range:
        return -self.quantile, 1 - self.quantile


@compiled
@attrs.frozen(slots=False)
class Linear(_Elementwise):
    """prediction · y."""

    def value(self, prediction: float, y: float) -> float:
        return prediction * y

    def slope(self, prediction: float, y: float) -> float:
        return y

    def slopes(self, predictions: Array, y: Array) -> Array:
        slopes = np.asarray(y)
        return (
            slopes if np.shape(predictions) == slopes.shape else np.broadcast_to(y, np.broadcast(predictions, y).shape)
        )

    def summed(self, point: Array, y: Array) -> float:
        return dot(point, y)

    def slopes_into(self, point: Array, y: Array, out: Array) -> Array:
        return y


@compiled
@attrs.frozen(slots=False)
class Log(Loss):
    """-y ln(prediction) - (1 - y) ln(1 - prediction), for y in [0, 1]. A sure prediction that is wrong loses ∞.

    A prediction outside [0, 1] counts as the nearer end.
    """

    never_negative: ClassVar[bool] = True
    may_be_infinite: ClassVar[bool] = True

    def check(self, low: float, high: float) -> None:
        if low < 0 or high > 1:
            raise InputError(f"the log loss needs outcomes in [0, 1], not [{low:g}, {high:g}]: give low=0, high=1")

    def value(self, prediction: float, y: float) -> float:
        if 0 < prediction < 1:
            return -y * math.log(prediction) - (1 - y) * math.log1p(-prediction)
        return 0.0 if y == (prediction > 0) else math.inf

    def slope(self, prediction: float, y: float) -> float:
        if 0 < prediction < 1:
            return (prediction - y) / prediction / (1 - prediction)
        if y == (prediction > 0):
            return (1.0 - 2 * y) * (prediction == y)
        return math.inf if prediction > 0 else -math.inf

    @np.errstate(all="ignore")
    def values(self, predictions: Array, y: Array) -> Array:
        inside = -y * np.log(predictions) - (1 - y) * np.log1p(-predictions)
        return np.where((predictions > 0) & (predictions < 1), inside, np.where(y == (predictions > 0), 0.0, math.inf))

    @np.errstate(all="ignore")
    def slopes(self, predictions: Array, y: Array) -> Array:
        endless = np.where(predictions > 0, math.inf, -math.inf)
        at_ends = np.where(y == (predictions > 0), np.where(predictions == y, 1.0 - 2 * y, 0.0), endless)
        inside = np.divide(predictions - y, predictions) / (1 - predictions)
        return np.where((predictions > 0) & (predictions < 1), inside, at_ends)

    def exp_concavity(self, low: float, high: float) -> float:
        return 1.0


@compiled
@attrs.frozen(slots=False)
class Logistic(_Elementwise):
    """ln(1 + exp(-y · prediction)), for a label y such as -1 or 1."""

    never_negative: ClassVar[bool] = True

    def value(self, prediction: float, y: float) -> float:
        return np.logaddexp(0.0, -y * prediction)  # type: ignore[no-any-return]

    def slope(self, prediction: float, y: float) -> float:
        return -y * math.exp(-np.logaddexp(0.0, y * prediction))  # np.exp would round differently once compiled

    def slopes(self, predictions: Array, y: Array) -> Array:
        return np.asarray(-y * np.exp(-np.logaddexp(0.0, y * predictions)))

    def slope_range(self, predictions: Range, y: Range) -> Range:
        # The slope is -y times a share, which is largest where the margin y · prediction is least.
        margin = min(prediction * label if label else 0.0 for prediction in predictions for label in y)
        share = max(math.exp(-np.logaddexp(0.0, margin)), 1e-50)  # learners divide by it, so it must not underflow
        return -max(y[1], 0.0) * share, max(-y[0], 0.0) * share

    def exp_concavity(self, low: float, high: float) -> float:
        return math.exp(min(low * high, 0.0))  # it is exp(margin), and 1 will do where no margin is negative


@attrs.frozen(slots=False)
class NumberFunction(Loss):
    """A loss given as a plain function of two numbers. Nothing is assumed of it."""

    function: Callable[[float, float], float]

    def value(self, prediction: float, y: float) -> float:
        return self.function(float(prediction), float(y))
