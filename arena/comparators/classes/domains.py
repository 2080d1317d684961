"""Bounded convex sets of vectors. Each is a comparator class, and a domain of `convex`."""

import math

import attrs
import numpy as np

from ...errors import InputError
from ...forms import is_exactly
from ...kernels import Array, Indices, between, by_columns, clip, compiled, norm, project_simplex, smallest, total
from ..base import name_point
from ..conic_form import ConicForm, ellipsoid, simplices
from ..domain import SLACK, Domain
from ..game_like import GameLike
from ..linear import corner_forecasts
from ..nets.linear import ball_net, box_net, mixes_net
from ..nets.net import Net
from ..solvers.bracket import minimise
from ..solvers.cuts import Objective
from ..solvers.hull import gram_of_errors, nearest_on_supports


def _reach_in_simplex(start: Array) -> float:
    return float(start @ start - 2 * start.min() + 1)


@compiled
@attrs.frozen(slots=False)
class Simplex(Domain):
    """Convex combinations: weights that are at least 0 and sum to 1."""

    mixes_experts = on_simplices = True

    def contains(self, point: Array) -> bool:
        return abs(total(point) - 1.0) <= SLACK and smallest(point) >= -SLACK

    def project(self, point: Array, out: Array) -> None:
        project_simplex(point, out)

    def centre(self, d: int) -> Array:
        return np.full(d, 1 / d)

    def extent(self) -> tuple[float, float]:
        return 0.0, 1.0

    def reach(self, start: Array) -> float:
        return math.sqrt(max(_reach_in_simplex(start), 0.0))

    def diameter(self, d: int) -> float:
        return self.reach(self.lowest(np.zeros(d)))

    def spread(self, d: int, least: float, most: float) -> float:
        return most - least

    def least(self, totals: Array) -> Array:
        return np.asarray(by_columns(totals).min(axis=1))

    def lowest(self, direction: Array) -> Array:
        return np.asarray(np.arange(direction.size) == direction.argmin(), float)

    def predictions(self, game: GameLike, point: Array, x: Array) -> Array:
        if not (is_exactly(self, Simplex) and game.forecasting and game.loss.may_be_infinite):
            return super().predictions(game, point, x)
        # Measured from the middle of the range, a tiny probability would lose the digits that its loss depends on.
        table = corner_forecasts(self, game, x)
        least = table.min(axis=1)
        return np.asarray(least + ((table - least[:, None]) * point).sum(axis=1))

    def name(self, point: Array) -> str:
        return f"expert {point.argmax() + 1}" if point.max() == 1 else name_point("the mix", point)

    def conic_form(self, size: int) -> ConicForm:
        return simplices([size])

    def search(self, game: GameLike, x: Array, y: Array, threshold: float | None) -> tuple[Array, float]:
        if not is_exactly(self, Simplex):
            return super().search(game, x, y, threshold)
        if (gram := gram_of_errors(self, game, x, y)) is not None:
            return nearest_on_supports(gram, np.arange(len(gram))[None], len(y))
        return minimise(Objective.of_mixes(self, game, x, y), self, threshold)

    def net(self, game: GameLike, radius: float) -> Net:
        return mixes_net(game, self.family, self.size(game), radius)


def _sizes(sizes: object) -> tuple[int, ...]:
    if not isinstance(sizes, list | tuple) or not sizes or not all(isinstance(n, int) and n > 0 for n in sizes):
        raise InputError(f"product needs the size of each simplex, as in product([2, 3]), not {sizes!r}")
    return tuple(sizes)


@compiled
@attrs.frozen(slots=False)
class Product(Domain):
    """Simplices of the given `sizes`, side by side."""

    on_simplices = True

    sizes: tuple[int, ...] = attrs.field(converter=_sizes)
    edges: Indices = attrs.field(init=False, eq=False, repr=False)  # simplex k is edges[k]:edges[k + 1]

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "edges", np.cumsum([0, *self.sizes]))

    def check(self, game: GameLike) -> None:
        super().check(game)
        if sum(self.sizes) != self.size(game):
            raise InputError(f"the product's sizes sum to {sum(self.sizes)}, but d is {self.size(game)}")

    def split(self, vectors: Array) -> list[Array]:
        return np.split(vectors, self.edges[1:-1], axis=-1)

    def contains(self, point: Array) -> bool:
        for k in range(self.edges.size - 1):
            if not abs(total(point[self.edges[k] : self.edges[k + 1]]) - 1.0) <= SLACK:
                return False
        return smallest(point) >= -SLACK

    def project(self, point: Array, out: Array) -> None:
        for k in range(self.edges.size - 1):
            project_simplex(point[self.edges[k] : self.edges[k + 1]], out[self.edges[k] : self.edges[k + 1]])

    def extent(self) -> tuple[float, float]:
        return 0.0, 1.0

    def reach(self, start: Array) -> float:
        return math.sqrt(max(sum(map(_reach_in_simplex, self.split(start))), 0.0))

    def spread(self, d: int, least: float, most: float) -> float:
        return len(self.sizes) * (most - least)

    def least(self, totals: Array) -> Array:
        return np.asarray(np.minimum.reduceat(totals, self.edges[:-1], axis=1).sum(axis=1))

    def conic_form(self, size: int) -> ConicForm:
        return simplices(self.sizes)

    def lowest(self, direction: Array) -> Array:
        return np.concatenate([Simplex().lowest(part) for part in self.split(direction)])


@compiled
@attrs.frozen(slots=False)
class Ball(Domain):
    """Vectors whose ℓ1 or ℓ2 `norm` is at most `radius`."""

    radius: float = attrs.field(default=1.0, converter=float)
    norm: int = 2

    def __attrs_post_init__(self) -> None:
        if not 0 < self.radius < math.inf or self.norm not in (1, 2):
            raise InputError("a ball needs a finite radius above 0, and norm=1 or norm=2")

    def contains(self, point: Array) -> bool:
        return norm(point, float(self.norm)) <= self.radius * (1 + SLACK)

    def project(self, point: Array, out: Array) -> None:
        size = norm(point, float(self.norm))
        if size > self.radius and self.norm == 1:
            shares = np.abs(point) / self.radius
            project_simplex(shares, shares)
            out[:] = np.copysign(shares * self.radius, point)
        else:
            out[:] = point * (self.radius / max(size, self.radius))

    def extent(self) -> tuple[float, float]:
        return -self.radius, self.radius

    def reach(self, start: Array) -> float:
        if is_exactly(self, Ball) and not start.any():
            return self.radius
        farthest = self.lowest(start) if start.any() else self.lowest(np.ones(start.size))
        return norm(farthest - start, 2.0)

    def spread(self, d: int, least: float, most: float) -> float:
        return 2 * self.radius * max(-least, most) * (1.0 if self.norm == 1 else math.sqrt(d))

    def least(self, totals: Array) -> Array:
        return np.asarray(-self.radius * np.linalg.norm(totals, np.inf if self.norm == 1 else 2, axis=1))

    def lowest(self, direction: Array) -> Array:
        if self.norm == 1:
            return -self.radius * np.sign(direction) * Simplex().lowest(-np.abs(direction)) + 0.0
        return -self.radius * (direction / (norm(np.ascontiguousarray(direction), 2.0) or 1.0))

    def conic_form(self, size: int) -> ConicForm:
        if self.norm == 2:
            return ellipsoid(np.full(size, self.radius))
        eye, zeros = np.eye(size), np.zeros(size)
        rows = np.block([[eye, -eye], [-eye, -eye], [zeros, np.ones(size)]])  # the spare variables bound |u|
        return ConicForm(rows, np.append(np.zeros(2 * size), 1.0), origin=zeros, unit=self.radius)

    def net(self, game: GameLike, radius: float) -> Net:
        return ball_net(game, self.family, self.radius, self.norm, radius)


@compiled
@attrs.frozen(slots=False)
class Box(Domain):
    """Vectors with every coordinate in [low, high]. With d = 1, an interval."""

    has_exact_corners = True

    low: float = attrs.field(default=0.0, converter=float)
    high: float = attrs.field(default=1.0, converter=float)

    def __attrs_post_init__(self) -> None:
        if not -math.inf < self.low < self.high < math.inf:
            raise InputError(f"a box needs finite ends with low < high, not {self.low} and {self.high}")

    def contains(self, point: Array) -> bool:
        slack = SLACK * max(-self.low, self.high)
        return between(point, self.low - slack, self.high + slack)

    def project(self, point: Array, out: Array) -> None:
        out[:] = clip(point, self.low, self.high)

    def centre(self, d: int) -> Array:
        return np.full(d, (self.low + self.high) / 2)

    def extent(self) -> tuple[float, float]:
        return self.low, self.high

    def reach(self, start: Array) -> float:
        return norm(np.maximum(start - self.low, self.high - start), 2.0)

    def least(self, totals: Array) -> Array:
        return np.asarray(np.minimum(totals * self.low, totals * self.high).sum(axis=1))

    def lowest(self, direction: Array) -> Array:
        return np.where(direction > 0, self.low, self.high)

    def conic_form(self, size: int) -> ConicForm:
        rows = np.vstack([np.eye(size), -np.eye(size)])
        return ConicForm(rows, np.ones(2 * size), origin=self.centre(size), unit=(self.high - self.low) / 2)

    def net(self, game: GameLike, radius: float) -> Net:
        return box_net(game, self.family, self.low, self.high, radius)
