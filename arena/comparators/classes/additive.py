"""Sums of functions of one coordinate each."""

import attrs
import numpy as np

from ...errors import CannotPlay
from ...kernels import Array
from ..base import Best, Comparator, ComparatorClass, above_zero, check_unit_cube
from ..game_like import GameLike
from ..rounding import certified


@attrs.frozen
class Additive(ComparatorClass):
    """The functions middle + Σ f_j(x_j), where each f_j is at most B in size, and Lipschitz with this `constant`."""

    constant: float = attrs.field(default=1.0, converter=float, validator=above_zero)

    def check(self, game: GameLike) -> None:
        check_unit_cube(game, "additive functions")
        if not game.convex_loss or game.loss.may_be_infinite:
            raise CannotPlay("additive functions can leave the range, so they need a convex loss that is finite there")

    def best(self, game: GameLike, x: Array, y: Array, threshold: float | None = None) -> Best:
        from ..solvers.additive import fit_additive

        values, lower = fit_additive(game, x, y, self.constant, threshold)
        return certified(Comparator("the best sum found", values, game.losses(values, y)), lower)

    def sample(self, game: GameLike, x: Array, rng: np.random.Generator) -> Array:
        knots, size = np.linspace(0, 1, 9), game.B / game.dimension
        zigzags = rng.choice([-1.0, 1.0], (game.dimension, knots.size)).cumsum(axis=1) * self.constant * knots[1]
        parts = (np.interp(cells, knots, line - line.mean()) for cells, line in zip(x.T, zigzags, strict=True))
        return np.asarray(game.middle + sum(np.clip(part, -size, size) for part in parts))
