"""A game's loss as a function of a vector, and the planes below it that certify a minimum."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ...forms import is_exactly
from ...kernels import Array
from ...losses import Linear
from ..game_like import GameLike
from ..linear import LinearClass, corner_forecasts
from ..rounding import EPS, sum_below
from .lines import has_formula

if TYPE_CHECKING:
    from ..domain import Domain

MAX_WORK = 2 * 10**8  # evaluations · rounds · size
MAX_CALLS = 2 * 10**6  # to a loss written in Python


@attrs.frozen(eq=False)
class Cut:
    """loss(u) ≥ height + ⟨gradient, u - point⟩ - ⟨error, |u - point|⟩ for every u."""

    point: Array
    height: float
    gradient: Array
    error: Array

    def least(self, domain: "Domain") -> float:
        """A lower bound on the loss over a bounded domain: the Frank-Wolfe bound, less its rounding."""
        tilted = self.gradient - self.error  # |u - point| ≤ (u - point) + 2 (point - the lowest coordinate)
        corner = domain.lowest(tilted)
        move = corner - self.point
        inexact = 0.0 if domain.has_exact_corners else (len(move) + 64) * EPS * np.abs(tilted * corner)
        return sum_below(
            self.height, tilted * move, -2 * self.error * np.abs(self.point - domain.extent()[0]), -inexact
        )

    def least_with_ridge(self, strength: float) -> float:
        """A lower bound on the loss plus strength · ‖u‖², over all vectors."""
        pull = np.abs(self.gradient + 2 * strength * self.point) + self.error + 1e-15 * np.abs(self.gradient)
        return sum_below(self.height, strength * self.point**2, -(pull**2) / (4 * strength))

    def moved(self, point: Array) -> "Cut":
        move = point - self.point
        height = sum_below(self.height, self.gradient * move, -self.error * np.abs(move))
        return Cut(point, height, self.gradient, self.error)

    @staticmethod
    def mix(cuts: "Sequence[Cut]", weights: Array) -> "Cut":
        """A mean of cuts that share their point."""
        weights = (weights + 1e-100) / math.fsum(weights + 1e-100)
        gradients, errors = np.array([cut.gradient for cut in cuts]), np.array([cut.error for cut in cuts])
        error = weights @ (2 * errors + (len(cuts) + 8) * EPS * np.abs(gradients))
        return Cut(cuts[0].point, sum_below(weights * [cut.height for cut in cuts]), weights @ gradients, error)


@attrs.frozen(eq=False)
class Objective:
    """The total loss of u, which predicts centre + design @ u when forecasting.

    Otherwise u is the point played, or its coordinates in `support`.
    """

    game: GameLike
    y: Array
    design: Any = None
    centre: Array | float = 0.0
    support: slice | list[int] = slice(None)

    @staticmethod
    def of(vectors: LinearClass, game: GameLike, x: Array, y: Array) -> "Objective":
        return Objective(game, y, game.design_of(vectors.features(game, x)), game.zero_prediction)

    @staticmethod
    def of_mixes(vectors: LinearClass, game: GameLike, x: Array, y: Array) -> "Objective":
        """Weights that sum to 1 let each round be measured from its own forecasts, and not from the range."""
        if not game.forecasting:
            return Objective(game, y)
        table = corner_forecasts(vectors, game, x)
        centre = np.quantile(table, 0.5, axis=1, method="lower")
        return Objective(game, y, table - centre[:, None], centre)

    @property
    def size(self) -> int:
        if self.design is not None:
            return int(self.design.shape[1])
        return len(self.support) if isinstance(self.support, list) else self.game.dimension

    def restricted(self, support: list[int]) -> "Objective":
        return attrs.evolve(self, design=self.design[:, support] if self.design is not None else None, support=support)

    def by_rounds(self) -> "Objective":
        """A loss summed over coordinates is one of forecasting, with a round for each coordinate of each round."""
        from scipy import sparse

        if self.design is not None:
            return self
        rounds, d = self.y.shape
        columns = sparse.eye_array(d, format="csr")[:, np.arange(d)[self.support]]
        design = sparse.kron(np.ones((rounds, 1)), columns, format="csr")
        return attrs.evolve(self, design=design, y=self.y.ravel())

    def affordable(self, steps: int) -> int:
        """How many of these evaluations fit the budget."""
        calls = MAX_WORK if has_formula(self.game.loss) else MAX_CALLS
        return max(5, min(steps, MAX_WORK // (len(self.y) * self.size), calls // self.y.size))

    def predictions(self, point: Array) -> Array:
        if self.design is not None:
            return np.asarray(self.centre + self.design @ point)
        played = np.zeros(self.game.dimension)
        played[self.support] = point
        return np.broadcast_to(played, (len(self.y), played.size))

    def value(self, point: Array) -> float:
        return float(self.game.losses(self.predictions(point), self.y).sum())

    def tangent(self, point: Array) -> tuple[float, Cut]:
        """The loss at a point, and the cut there."""
        predictions = self.predictions(point)
        losses = self.game.losses(predictions, self.y)
        if self.design is not None:
            slopes = self.game.slopes_at(predictions, self.y)
            # The tangents touch at the predictions as they were rounded, so the rounding is put back.
            heights = losses + slopes * (self.design @ point - (predictions - self.centre))
            heights -= 2 * EPS * (np.abs(losses) + np.abs(slopes * (predictions - self.centre)))
            return float(losses.sum()), self.cut(point, heights, slopes)
        gradients = self.game.slopes_at(predictions, self.y)
        sizes = np.abs(gradients).sum(axis=0)
        # One round's loss may be a sum that cancels, such as an inner product.
        cancelled = sizes @ np.abs(predictions[0]) if is_exactly(self.game.loss, Linear) else 0.0
        inexact = (self.game.dimension + 4) * EPS * (np.abs(losses).sum() + cancelled)
        error = (len(losses) + 8) * EPS * sizes[self.support]
        return float(losses.sum()), Cut(point, sum_below(losses, -inexact), gradients.sum(axis=0)[self.support], error)

    def cut(self, point: Array, heights: Array, slopes: Array) -> Cut:
        """The sum of a line under each round's loss, given by its slope and its height at design @ point."""
        sizes = abs(self.design).T @ np.abs(slopes)
        inexact = (len(point) + 8) * EPS * sizes * np.abs(point)
        return Cut(point, sum_below(heights, -inexact), self.design.T @ slopes, (len(slopes) + 8) * EPS * sizes)

    def kinked_cut(self, point: Array, slopes: Array) -> Cut:
        """The absolute or pinball loss is at least slope · (prediction - y), for any slope in its range."""
        targets = self.y - self.centre
        return self.cut(point, slopes * (self.design @ point - targets) - 2 * EPS * np.abs(slopes * targets), slopes)
