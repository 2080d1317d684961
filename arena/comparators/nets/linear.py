"""Nets of the classes whose members are vectors. docs/derivations.md proves their radii."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import CannotPlay
from ...kernels import Array, Indices, compiled, inline, loops_for, put
from ..families import Family
from ..game_like import GameLike
from .net import COUNTLESS, Coordinates, Net, branch, power, round_up

Places = NDArray[np.integer[Any]]


@inline
def _combine(features: Array, centre: float, places: Places, weights: Array, middle: float, out: Array) -> None:
    out[:] = middle + (weights * (features[places] - centre)).sum(axis=0)


@loops_for(_combine)
def _gather(features: Array, centre: float, places: Places, weights: Array, middle: float, out: Array) -> None:
    out[:] = middle
    for k in range(len(weights)):
        for j in range(min(out.size, weights.shape[1])):
            out[j] += weights[k, j] * (features[places[k, j]] - centre)


@compiled
class Combinations(Family):
    """Function j is middle + Σ_k weights[k, j] · (feature places[k, j] - centre)."""

    def __init__(self, game: GameLike, family: Family | None, places: Places, weights: Array) -> None:
        self.features = _features(game, family)
        self.middle, self.centre = game.middle, game.middle if game.advice or family else 0.0
        self.places, self.weights = np.ascontiguousarray(places, np.int32), np.ascontiguousarray(weights)
        self.values = np.zeros(self.features.size)
        self.reach = max(map(abs, _feature_range(game, family))) * float(np.abs(weights).sum(axis=0).max())

    @property
    def size(self) -> int:
        return int(self.weights.shape[1])

    def advise(self, x: Array, out: Array) -> None:
        self.features.advise(x, self.values)
        _combine(self.values, self.centre, self.places, self.weights, self.middle, out)

    def stays_within(self, low: float, high: float) -> bool:
        return self.reach <= min(high - self.middle, self.middle - low) * (1 + 1e-12)


@compiled
class Constants(Family):
    def __init__(self, values: Array) -> None:
        self.values = values

    @property
    def size(self) -> int:
        return self.values.size

    def advise(self, x: Array, out: Array) -> None:
        put(out, self.values)

    def stays_within(self, low: float, high: float) -> bool:
        return bool(low <= self.values.min() and self.values.max() <= high)


def _features(game: GameLike, family: Family | None) -> Family:
    if not game.forecasting:
        raise CannotPlay("the only set of points that has nets is an interval, as in convex(d=1, domain=box(0, 1))")
    return family or Coordinates(game.dimension, *game.x_range)


def _feature_range(game: GameLike, family: Family | None) -> tuple[float, float]:
    if family is not None and not family.stays_within(game.low, game.high):
        raise CannotPlay("a net of combinations needs a family whose values are known to stay in the range")
    return (-game.B, game.B) if game.advice or family else game.x_range


def _dense(game: GameLike, family: Family | None, weights: Array) -> Combinations:
    return Combinations(game, family, np.broadcast_to(np.arange(len(weights))[:, None], weights.shape), weights)


def finite_net(game: GameLike, family: Family | None) -> Net:
    members = _features(game, family)
    return Net(members.size, 0.0, lambda: members)


def midpoints(low: float, high: float, count: int) -> Array:
    return low + (high - low) * (np.arange(count) + 0.5) / count


def box_net(game: GameLike, family: Family | None, low: float, high: float, radius: float) -> Net:
    """The centres of equal cubes that fill the box."""
    if not game.forecasting and game.dimension == 1:
        points = round_up((high - low) / 2 / radius)
        return Net(points, (high - low) / 2 / points, lambda: Constants(midpoints(low, high, points)))
    d = _features(game, family).size
    coarsest = d * max(map(abs, _feature_range(game, family))) * (high - low) / 2
    side = round_up(coarsest / radius)

    def build() -> Family:
        digits = np.arange(side**d) // side ** np.arange(d)[:, None] % side
        return _dense(game, family, midpoints(low, high, side)[digits])

    return Net(power(side, d), coarsest / side, build, width=4 * d)


def ball_net(game: GameLike, family: Family | None, length: float, norm: int, radius: float) -> Net:
    """The points of a cubic lattice whose cubes meet the ball."""
    d, largest = _features(game, family).size, max(map(abs, _feature_range(game, family)))
    if (reach := largest * length * d ** (1 - 1 / norm)) <= radius:
        return Net(1, reach, lambda: _dense(game, family, np.zeros((1, 1))))
    step = 2 * radius / (d * largest)
    steps = min(length / step, float(COUNTLESS))  # the ball's radius, in steps

    def build() -> Family:
        points, room = np.zeros((0, 1)), np.array([steps**norm])
        for _ in range(d):
            farthest = np.ceil(np.maximum(room, 0.0) ** (1 / norm) - 0.5).astype(int)
            parents, ranks = branch(2 * farthest + 1)
            entries = ranks - farthest[parents]
            points = np.vstack([points[:, parents], entries])
            room = room[parents] - np.maximum(np.abs(entries) - 0.5, 0.0) ** norm
        return _dense(game, family, points * step)

    # Those cubes have disjoint insides, and lie in a ball that is wider by a cube's diagonal.
    volume = d * math.log(2 * math.gamma(1 + 1 / norm) * (steps + d ** (1 / norm))) - math.lgamma(1 + d / norm)
    size = min(power(2 * math.ceil(steps - 0.5) + 1, d), round_up(math.exp(min(volume, 700.0))))
    return Net(size, radius, build, width=4 * d)


def mixes_net(game: GameLike, family: Family | None, most: int, radius: float) -> Net:
    """The convex combinations of at most `most` features whose weights are multiples of 1/n."""
    d, (low, high) = _features(game, family).size, _feature_range(game, family)
    s = min(most, d)
    coarsest = (high - low) * (s // 2) * ((s + 1) // 2) / s
    n = round_up(coarsest / radius)
    supports = range(1, min(s, n) + 1)
    size = 0
    for used in supports:
        size += math.comb(d, used) * math.comb(n - 1, used - 1)
        if size >= COUNTLESS:
            break

    def build() -> Family:
        places, weights, done = np.zeros((len(supports), size), np.int32), np.zeros((len(supports), size)), 0
        for used in supports:
            chosen, shares = subsets(d, used).T, np.diff(subsets(n - 1, used - 1).T + 1, axis=0, prepend=0, append=n)
            block = slice(done, done := done + chosen.shape[1] * shares.shape[1])
            places[:used, block] = np.repeat(chosen, shares.shape[1], axis=1)
            weights[:used, block] = np.tile(shares / n, chosen.shape[1])
        return Combinations(game, family, places, weights)

    return Net(min(size, COUNTLESS), coarsest / n, build, width=3 * len(supports))


def subsets(n: int, k: int) -> Indices:
    """A row for each subset of k of the numbers below n."""
    entries = itertools.chain.from_iterable(itertools.combinations(range(n), k))
    return np.fromiter(entries, np.int64).reshape(math.comb(n, k), k)
