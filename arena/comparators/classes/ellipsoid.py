"""An ellipsoid around the origin, with its axes along the coordinates."""

import math

import attrs
import numpy as np

from ...errors import InputError
from ...kernels import Array, compiled, norm, total
from ..conic_form import ConicForm, ellipsoid
from ..domain import SLACK, Domain
from ..game_like import GameLike

SHORTEST, LONGEST = 1e-6, 1e6
MAX_STEPS = 200


def _axes(axes: object) -> tuple[float, ...]:
    lengths = np.atleast_1d(np.array(axes, object)).tolist()
    are_numbers = all(isinstance(each, int | float | np.number) for each in lengths)
    if not (lengths and are_numbers and all(SHORTEST <= each <= LONGEST for each in lengths)):
        raise InputError(
            f"an ellipsoid needs a semi-axis from {SHORTEST:g} to {LONGEST:g} for each coordinate, "
            f"as in ellipsoid([2, 1]), not {axes!r}"
        )
    return tuple(map(float, lengths))


@compiled
@attrs.frozen(slots=False)
class Ellipsoid(Domain):
    """The vectors u with Σ (u_k / axes_k)² ≤ 1."""

    axes: tuple[float, ...] = attrs.field(converter=_axes)
    lengths: Array = attrs.field(init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "lengths", np.array(self.axes))

    def check(self, game: GameLike) -> None:
        super().check(game)
        if len(self.axes) != self.size(game):
            raise InputError(f"the ellipsoid has {len(self.axes)} axes, but d is {self.size(game)}")

    def contains(self, point: Array) -> bool:
        return norm(point / self.lengths, 2.0) <= 1 + SLACK

    def project(self, point: Array, out: Array) -> None:
        """The nearest point is a²z/(a² + λ), for the λ that puts it on the boundary.

        The reciprocal of its gauge is concave in λ, so Newton's steps rise to that λ from 0 without passing it.
        """
        lengths, scaled, multiplier = self.lengths, np.empty(point.size), 0.0
        scaled[:] = point / lengths
        gauge = norm(scaled, 2.0)
        if gauge <= 1:
            out[:] = point
            return
        for _ in range(MAX_STEPS):
            multiplier += (gauge - 1) / total(np.square(scaled / gauge) / (lengths * lengths + multiplier))
            scaled[:] = lengths * point / (lengths * lengths + multiplier)
            gauge = norm(scaled, 2.0)
            if gauge <= 1 + 1e-15:
                break
        out[:] = lengths * (scaled / gauge)

    def lowest(self, direction: Array) -> Array:
        stretched = self.lengths * direction
        return -self.lengths * (stretched / (norm(stretched, 2.0) or 1.0))

    def least(self, totals: Array) -> Array:
        return np.asarray(-np.linalg.norm(totals * self.lengths, axis=1))

    def extent(self) -> tuple[float, float]:
        return -max(self.axes), max(self.axes)

    def reach(self, start: Array) -> float:
        """It is exact at the centre, and an upper bound elsewhere."""
        return max(self.axes) + math.hypot(*start)

    def spread(self, d: int, least: float, most: float) -> float:
        return 2 * math.hypot(*self.axes) * max(-least, most)

    def conic_form(self, size: int) -> ConicForm:
        return ellipsoid(self.lengths)
