"""The convex hull of finitely many points, and those points alone."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from ...errors import InputError
from ...kernels import Array
from ..base import Best, Comparator, ComparatorClass, name_point
from ..conic_form import ConicForm, simplices
from ..domain import SLACK, Domain
from ..game_like import GameLike
from ..rounding import EPS, certified, least_total

MAX_NUMBERS = 10**6


def _rows(points: ArrayLike) -> tuple[tuple[float, ...], ...]:
    try:
        array = np.array(points, float)
    except (TypeError, ValueError):
        array = np.zeros(0)
    if array.ndim not in (1, 2) or not 0 < array.size <= MAX_NUMBERS or not np.abs(array).max() <= 1e100:
        raise InputError(
            f"the points must be a list of finite points of one size, with at most {MAX_NUMBERS:,} numbers in all, "
            "as in [[0, 0], [1, 0], [0, 1]]"
        )
    return tuple(map(tuple, array.reshape(len(array), -1).tolist()))


@attrs.frozen(slots=False)
class Polytope(Domain):
    """The convex hull of these `vertices`."""

    vertices: Any = attrs.field(converter=_rows)
    array: Array = attrs.field(init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "array", np.array(self.vertices))

    def check(self, game: GameLike) -> None:
        super().check(game)
        if (size := self.array.shape[1]) != self.size(game):
            raise InputError(f"the polytope's points have {size} coordinates, but d is {self.size(game)}")

    def contains(self, point: Array) -> bool:
        if not np.isfinite(point).all():
            return False
        return bool(np.abs(self._nearest(point) - point).max() <= SLACK * np.abs(self.array).max())

    def project(self, point: Array, out: Array) -> None:
        nearest = self._nearest(point)
        is_inside = np.abs(nearest - point).max() <= 256 * EPS * np.abs(self.array).max()
        out[:] = point if is_inside else nearest

    def _nearest(self, point: Array) -> Array:
        """The w ≥ 0 with the least ‖w @ (vertices - point)‖² + (Σw - 1)² are in proportion to the best mix."""
        from scipy.optimize import nnls

        gaps = (self.array - point).T
        system = np.vstack([gaps / (np.abs(gaps).max() or 1.0), np.ones(len(self.array))])
        weights = nnls(system, np.append(np.zeros(point.size), 1.0), maxiter=30 * max(system.shape))[0]
        return np.asarray(weights / weights.sum() @ self.array)

    def extent(self) -> tuple[float, float]:
        return float(self.array.min()), float(self.array.max())

    def reach(self, start: Array) -> float:
        return float(np.linalg.norm(self.array - start, axis=1).max())

    @property
    def radius(self) -> float:
        """The distance from the centre to the farthest point, as for a ball."""
        return self.reach(self.centre(self.array.shape[1]))

    def spread(self, d: int, least: float, most: float) -> float:
        return float(np.ptp(self.array, axis=0).sum()) * max(-least, most)

    def least(self, totals: Array) -> Array:
        return np.asarray((totals @ self.array.T).min(axis=1))

    def lowest(self, direction: Array) -> Array:
        return np.array(self.array[(self.array @ direction).argmin()])

    def conic_form(self, size: int) -> ConicForm:
        """The spare variables are the vertices' weights."""
        origin, weights = self.array.mean(axis=0), simplices([len(self.array)])
        unit = float(np.abs(self.array - origin).max()) or 1.0
        blank = np.zeros((len(weights.limits), size))
        rows = np.block([[np.eye(size), (origin - self.array).T / unit], [blank, weights.matrix]])
        return ConicForm(rows, np.append(np.zeros(size), weights.limits), size + 1, origin=origin, unit=unit)


@attrs.frozen
class Vertices(ComparatorClass):
    """The listed points of a polytope. Each is tried, so the loss need not be convex."""

    is_listed = tries_each_member = True

    hull: Polytope

    def losses(self, game: GameLike, x: Array, y: Array) -> Array:
        """A column of losses for each member."""
        return np.column_stack([game.losses(point, y) for point in self.hull.array])

    def best(self, game: GameLike, x: Array, y: Array, threshold: float | None = None) -> Best:
        outcomes, counts = np.unique(y, axis=0, return_counts=True)
        leader, lower = least_total(self.losses(game, x, outcomes) * counts[:, None], len(y))
        return certified(self.member(game, leader, x, y), lower)

    def size(self, game: GameLike) -> int:
        return len(self.hull.array)

    def name(self, k: int) -> str:
        return name_point("the action", self.hull.array[k])

    def member(self, game: GameLike, k: int, x: Array, y: Array) -> Comparator:
        return attrs.evolve(self.hull.member(game, self.hull.array[k], x, y), name=self.name(k))

    def sample(self, game: GameLike, x: Array, rng: np.random.Generator) -> Array:
        return self.hull.predictions(game, rng.choice(self.hull.array), x)
