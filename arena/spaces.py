"""Spaces: the legal moves of a game. A number is a point with one coordinate."""

import math

import attrs
import numpy as np
from numpy.typing import ArrayLike

from . import comparators
from .comparators import ComparatorClass, Domain, Free, Polytope
from .comparators.classes.polytope import Vertices
from .comparators.game_like import GameLike
from .errors import InputError
from .forms import Part, is_exactly
from .kernels import Array, between, compiled, count, norm

__all__ = ["Advice", "Ball", "Box", "Interval", "Points", "Rows", "Simplex", "Space"]

MAX_SIZE = 10**6
ROUNDING = 2.0**-46  # any more, and an adversary could break a tight bound by stepping outside its space
SINGLE_ROUNDING = 2.0**-17  # 64 steps of a float32


def _size(size: object) -> int:
    if isinstance(size, bool) or not isinstance(size, int | np.integer) or not 0 <= size <= MAX_SIZE:
        advice = ". A table is written as Rows(count, space)" if isinstance(size, tuple) else ""
        raise InputError(
            f"a space's first argument is its size, a whole number up to {MAX_SIZE:,}, not {size!r}{advice}"
        )
    return int(size)


class _UnknownActions(ComparatorClass):
    def check(self, game: GameLike) -> None:
        raise InputError("the best action in a space of your own can't be found: name comparators, or list Points")


@compiled
@attrs.frozen(slots=False)
class Space(Part):
    """The points of a convex `domain` that have `size` coordinates. The domain holds all the geometry.

    A subclass may stand for some of those points. It gives `contains(point)` and `project(point, out)`, whose arrays
    have the shape (size,). Nothing is then assumed of its shape.
    """

    closed_forms = ("nearest", "sample", "extremes", "fixed_actions")

    size: int = attrs.field(converter=_size)
    domain: Domain = attrs.field(validator=attrs.validators.instance_of(Domain))
    is_convex: bool = attrs.field(init=False, eq=False, repr=False)  # whether it is known to fill its domain

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "is_convex", is_exactly(self, Space, Simplex, Ball, Box, Interval, Advice))

    def contains(self, point: Array) -> bool:
        """Whether the point is legal, up to the last few bits."""
        if not self.domain.contains(point):
            return False
        gap = np.empty(point.size)
        self.domain.project(point, gap)
        gap -= point
        return norm(gap, 2.0) <= ROUNDING * norm(point, 2.0)

    def admits(self, point: Array) -> bool:
        """Whether a learner's point is legal, as nearly as its precision, and rounding over many rounds, allow."""
        if self.domain.contains(point) if self.is_convex else self.contains(point):
            return True
        for value in point:
            if not (abs(value) < 1e38 and float(np.float32(value)) == value):
                return False
        gap = np.empty(point.size)
        self.project(point, gap)
        gap -= point
        return norm(gap, 2.0) <= SINGLE_ROUNDING * norm(point, 1.0)

    def project(self, point: Array, out: Array) -> None:
        """Sets `out`, which may be `point`, to the nearest legal point."""
        self.domain.project(point, out)

    def nearest(self, rows: Array) -> Array:
        """The nearest legal point to each row."""
        points = np.array(rows, float, order="C")
        for point in np.atleast_2d(points):
            self.project(point, point)
        return points

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        """Random legal points. They are uniform in a box, and in other spaces most lie on the boundary."""
        return self.nearest(rng.uniform(*self.extent(), (count, self.size)))

    def extremes(self, rng: np.random.Generator, count: int) -> Array:
        """Random extreme points: each is the farthest in a random direction."""
        return np.array([self.lowest(each) for each in rng.normal(size=(count, self.size))]).reshape(count, self.size)

    def lowest(self, direction: Array) -> Array:
        """A point with the least ⟨direction, point⟩ or, if the space isn't convex, the nearest to the domain's."""
        corner = self.domain.lowest(direction)
        return corner if self.is_convex else self.nearest(corner)

    def extent(self) -> tuple[float, float]:
        """The range of the coordinates."""
        return self.domain.extent()

    @property
    def centre(self) -> Array:
        return self.nearest(self.domain.centre(self.size))

    def radius(self, q: float = 2.0) -> float:
        """A bound on the q-norm of a point."""
        by_coordinates = max(map(abs, self.extent())) * self.size ** (1 / q)
        if self.is_box:
            return float(by_coordinates)
        return float(min(by_coordinates, self.domain.reach(np.zeros(self.size)) * self.size ** max(1 / q - 0.5, 0)))

    @property
    def is_box(self) -> bool:
        """Whether each coordinate may be anywhere in the `extent`, whatever the others are."""
        return self.is_convex and is_exactly(self.domain, comparators.Box)

    def fixed_actions(self) -> ComparatorClass:
        """The comparators that play one point in every round."""
        return self.domain if self.is_convex else _UnknownActions()


@compiled
class Simplex(Space):
    """Distributions over `size` things."""

    def __init__(self, size: int) -> None:
        super().__init__(size, comparators.Simplex())


@compiled
class Ball(Space):
    """Points whose ℓ1 or ℓ2 `norm` is at most `radius`."""

    def __init__(self, size: int, radius: float = 1.0, norm: int = 2) -> None:
        super().__init__(size, comparators.Ball(radius, norm))


@compiled
class Box(Space):
    """Points with every coordinate in [low, high]."""

    def __init__(self, size: int, low: float = 0.0, high: float = 1.0) -> None:
        super().__init__(size, comparators.Box(low, high))

    def contains(self, point: Array) -> bool:
        low, high = self.extent()
        return between(point, low, high)

    def nearest(self, rows: Array) -> Array:
        return np.asarray(np.clip(rows, *self.extent(), dtype=float))

    def extremes(self, rng: np.random.Generator, count: int) -> Array:
        return np.where(rng.random((count, self.size)) < 0.5, *self.extent())


@compiled
class Interval(Box):
    """The numbers from `low` to `high`, or by default all finite numbers.

    A game that has contexts, and an interval as its actions, is one of forecasting.
    """

    def __init__(self, low: float = -math.inf, high: float = math.inf) -> None:
        Space.__init__(self, 1, Free() if (low, high) == (-math.inf, math.inf) else comparators.Box(low, high))


@compiled
class Advice(Box):
    """The forecasts of `size` experts, in [low, high]. If they may be `sleeping`, all but one may be NaN."""

    sleeping: bool

    def __init__(self, size: int, low: float, high: float, sleeping: bool = False) -> None:
        super().__init__(size, low, high)
        object.__setattr__(self, "sleeping", bool(sleeping))

    def contains(self, point: Array) -> bool:
        low, high = self.extent()
        if not self.sleeping:
            return between(point, low, high)
        awake = count((low <= point) & (point <= high))
        return awake > 0 and awake + count(np.isnan(point)) == point.size


class Points(Space):
    """Finitely many moves, given as a list of numbers or of points. Its `domain` is their convex hull."""

    domain: Polytope

    def __init__(self, points: ArrayLike) -> None:
        hull = Polytope(points)
        super().__init__(hull.array.shape[1], hull)

    def contains(self, point: Array) -> bool:
        return bool(np.abs(self.domain.array - point).max(axis=1).min() <= ROUNDING * np.abs(point).max())

    def project(self, point: Array, out: Array) -> None:
        out[:] = self.domain.array[((self.domain.array - point) ** 2).sum(axis=1).argmin()]

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return np.asarray(rng.choice(self.domain.array, count))

    def fixed_actions(self) -> ComparatorClass:
        return Vertices(self.domain)


@attrs.frozen
class Rows:
    """Tables with `count` rows, each a point of the `space`. A family's parameter may range over them."""

    count: int = attrs.field(converter=_size, validator=attrs.validators.ge(1))
    space: Space
