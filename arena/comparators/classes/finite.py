"""The best single expert."""

from typing import TypeGuard

import attrs
import numpy as np

from ...errors import InputError
from ...forms import is_exactly
from ...kernels import Array, Indices
from ...losses import Linear, Loss
from ..base import Best, Comparator, ComparatorClass, check_family
from ..families import Family
from ..game_like import GameLike
from ..linear import LinearClass, is_linear
from ..nets.linear import finite_net
from ..nets.net import Net
from ..rounding import least_total
from .domains import Simplex


@attrs.frozen
class Finite(ComparatorClass):
    """The game's experts (in `convex`, the coordinates), or the functions of a `family`."""

    is_listed = mixes_experts = on_simplices = tries_each_member = True

    family: Family | None = None

    @property
    def vector_class(self) -> Simplex:
        return Simplex(family=self.family)

    def check(self, game: GameLike) -> None:
        check_family(game, self.family)
        listed = game.listed_actions
        if listed is not None and not np.array_equal(np.unique(listed, axis=0)[::-1], np.eye(listed.shape[1])):
            raise InputError(
                "an expert is a corner of the simplex, and this game's actions are other points. Name no class to "
                "compete with the best action, or give regret=dynamic to compete with sequences of actions"
            )
        if self.family is None and game.has_features:
            raise InputError("in regression, finite needs a family, as in finite(table([[0, 1], [1, 0]]))")

    def size(self, game: GameLike) -> int:
        return game.dimension if self.family is None else self.family.size

    def advice(self, x: Array) -> Array:
        return x if self.family is None else self.family.tabulate(x)

    def losses(self, game: GameLike, x: Array, y: Array) -> Array:
        """A column of losses for each member."""
        if not is_exactly(self, Finite):
            return np.column_stack([self.member(game, k, x, y).losses for k in range(self.size(game))])
        if game.forecasting:
            return np.asarray(game.loss.values(self.advice(x), y[:, None]))
        if is_exactly(game.loss, Linear):
            return y
        if isinstance(game.loss, Loss):  # a corner pays for 1 in its own coordinate, and for 0 before it and after it
            at_zero = np.pad(game.loss.values(np.zeros_like(y), y), ((0, 0), (1, 1)))
            before, after = at_zero.cumsum(axis=1)[:, :-2], at_zero[:, ::-1].cumsum(axis=1)[:, -3::-1]
            return np.asarray(before + game.loss.values(np.ones_like(y), y) + after)
        return np.column_stack([game.point_loss.values(vertex, y) for vertex in np.eye(game.dimension)])

    def member(self, game: GameLike, k: int, x: Array, y: Array) -> Comparator:
        point = np.zeros(self.size(game))
        point[k] = 1.0
        predictions = self.advice(x)[:, k] if game.forecasting else np.broadcast_to(point, (len(y), point.size))
        return Comparator(self.name(k), predictions, game.losses(predictions, y), point)

    def name(self, k: int) -> str:
        return f"{'expert' if self.family is None else 'function'} {k + 1}"

    def best(self, game: GameLike, x: Array, y: Array, threshold: float | None = None) -> Best:
        leader, lower = least_total(self.losses(game, x, y), len(y))
        return Best(self.member(game, leader, x, y), lower)

    def net(self, game: GameLike, radius: float) -> Net:
        return finite_net(game, self.family)

    def sample(self, game: GameLike, x: Array, rng: np.random.Generator) -> Array:
        return self.follow(game, x, np.full(len(x), rng.integers(self.size(game))))

    def follow(self, game: GameLike, x: Array, experts: Indices) -> Array:
        """The predictions of these experts, one for each round."""
        if game.forecasting:
            return np.asarray(self.advice(x)[np.arange(len(x)), experts])
        return np.asarray(experts[:, None] == np.arange(game.dimension), float)


def has_totals(against: object) -> TypeGuard[Finite | LinearClass]:
    """Whether running totals, of the experts' losses or of the gradients, give every member's loss along tangents."""
    return is_exactly(against, Finite) or is_linear(against)
