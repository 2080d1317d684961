"""Smooth functions of x."""

import math

import attrs
import numpy as np

from ...errors import InputError
from ...forms import is_exactly
from ...kernels import Array
from ...losses import Square
from ..base import Best, Comparator, ComparatorClass, check_unit_cube
from ..game_like import GameLike
from ..nets.net import Net
from ..nets.smooth import cell_net, listed_net
from ..rounding import certified
from ..solvers.chain import fit_chain

MAX_SMOOTHNESS = 20
_ANCHORS = 16


@attrs.frozen
class Holder(ComparatorClass):
    """Functions of [0, 1]^d into the range, of this `smoothness` and Hölder `constant`. Smoothness 1 is Lipschitz.

    With smoothness q + α, 0 < α ≤ 1, derivatives 1 to q are at most B in size, and derivative q changes by at most
    constant · distance^α. Distances are in the maximum norm.
    """

    is_clipped = True

    smoothness: float = attrs.field(default=1.0, converter=float)
    constant: float = attrs.field(default=1.0, converter=float)

    def __attrs_post_init__(self) -> None:
        if not 0 < self.smoothness <= MAX_SMOOTHNESS:
            raise InputError(f"smoothness must be above 0 and at most {MAX_SMOOTHNESS}, not {self.smoothness}")
        if not 0 < self.constant < math.inf:
            raise InputError(f"the Hölder constant must be finite and above 0, not {self.constant}")

    def check(self, game: GameLike) -> None:
        check_unit_cube(game, "Hölder and Lipschitz functions")
        if self.smoothness > 1 and game.dimension > 1:
            raise InputError(f"a smoothness above 1 needs d=1, not d={game.dimension}")

    def best(self, game: GameLike, x: Array, y: Array, threshold: float | None = None) -> Best:
        if self.smoothness == 1 and game.dimension == 1 and is_exactly(game.loss, Square):
            values, lower = fit_chain(x[:, 0], y, self.constant)
        elif self.smoothness <= 1:
            from ..solvers.flows import fit_by_flows

            values, lower = fit_by_flows(game, x, y, self.constant, self.smoothness, threshold)
        else:
            from ..solvers.splines import fit_splines

            values, lower = fit_splines(game, x[:, 0], y, self.smoothness, self.constant, threshold)
        values = np.clip(values, game.low, game.high)
        member = Comparator("the best function found", values, game.losses(values, y))
        return certified(member, lower if game.convex_loss else -math.inf)

    def net(self, game: GameLike, radius: float) -> Net:
        return listed_net(self, game, radius)

    def cell_net(self, game: GameLike, radius: float) -> Net:
        return cell_net(self, game, radius)

    def sample(self, game: GameLike, x: Array, rng: np.random.Generator) -> Array:
        if self.smoothness > 1:
            from ..solvers.splines import MIN_CELLS, Grid

            values = Grid(self.smoothness, self.constant / game.B, MIN_CELLS).sample(x[:, 0], rng)
            return np.asarray(np.clip(game.middle + game.B * values, game.low, game.high))
        # The lower envelope of cones, which is as rough as the class allows.
        wave = min(self.constant / _ANCHORS ** (self.smoothness / game.dimension), game.B)
        values = np.full(len(x), math.inf)
        for anchor in rng.random((_ANCHORS, game.dimension)):
            cone = self.constant * np.abs(x - anchor).max(axis=1) ** self.smoothness
            values = np.minimum(values, cone - wave * rng.uniform(0, 2))
        return np.asarray(np.clip(game.middle + game.B * rng.uniform(-0.5, 0.5) + values, game.low, game.high))


@attrs.frozen
class Lipschitz(Holder):
    """Functions of [0, 1]^d into the range, that change by at most `constant` · distance, in the maximum norm."""

    smoothness: float = attrs.field(default=1.0, init=False)
