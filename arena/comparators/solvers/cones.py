"""Envelopes of cones. They find the pairs of values that are too far apart, and repair them (McShane, 1934)."""

import math

import numpy as np

from ...kernels import Array, Indices, inline, kernel

_LEAF = 8


class Cones:
    """A cone constant · ‖x - point‖∞^exponent on each point, kept in a k-d tree. The exponent is at most 1."""

    def __init__(self, points: Array, constant: float, exponent: float) -> None:
        self.points, self.constant, self.exponent = points, float(constant), float(exponent)
        levels = ((len(points) - 1) // _LEAF).bit_length()
        order = np.arange(_LEAF << levels) % len(points)
        for level in range(levels):
            groups = order.reshape(1 << level, -1)
            order = np.take_along_axis(groups, points[groups, level % points.shape[1]].argsort(axis=1), 1).ravel()
        self._order, self._sorted = order, points[order]
        self._lows, self._highs = _minima(self._sorted), -_minima(-self._sorted)

    def between(self, pairs: Indices) -> Array:
        """How far apart the values at each pair of points may be."""
        distances = np.abs(self.points[pairs[:, 0]] - self.points[pairs[:, 1]]).max(axis=1)
        return np.asarray(self.constant * distances**self.exponent)

    def lowest(self, values: Array, x: Array) -> tuple[Array, Indices]:
        """With the cones' tips at these values, the height of the lowest one at each x, and whose it is."""
        heights, owners, tips = np.full(len(x), math.inf), np.zeros(len(x), np.int64), values[self._order]
        tree = self._sorted, tips, self._lows, self._highs, _minima(tips)
        _search(*tree, np.array(x, order="C"), self.constant, self.exponent, heights, owners, np.empty((64, 2)))
        return heights, self._order[owners]

    def extend(self, values: Array, x: Array) -> Array:
        """At x, a function of the class that is as near the values as any, and takes them if one can."""
        return (self.lowest(values, x)[0] - self.lowest(-values, x)[0]) / 2

    def repair(self, values: Array, tolerance: float) -> tuple[Array, Indices]:
        """`extend` at the points, and each point's worst pairs (i, j), at which value i is too far above value j."""
        (roof, below), (floor, above) = self.lowest(values, self.points), self.lowest(-values, self.points)
        tolerances, each = tolerance + 1e-13 * np.abs(values), np.arange(len(values))
        over, under = values - roof > tolerances, -floor - values > tolerances
        codes = np.union1d((each * len(each) + below)[over], (above * len(each) + each)[under])
        return (roof - floor) / 2, np.column_stack(np.divmod(codes, len(each)))


def _minima(rows: Array) -> Array:
    """The least under each node of the tree. The root is node 1, and node k has children 2k and 2k + 1."""
    levels = [rows.reshape(-1, _LEAF, *rows.shape[1:]).min(axis=1)]
    while len(levels[0]) > 1:
        levels.insert(0, np.minimum(levels[0][::2], levels[0][1::2]))
    return np.concatenate([levels[0], *levels])


@inline
def _rise(x: Array, i: int, lows: Array, highs: Array, box: int, constant: float, exponent: float) -> float:
    distance = 0.0
    for k in range(x.shape[1]):
        distance = max(distance, lows[box, k] - x[i, k], x[i, k] - highs[box, k])
    return constant * (distance if exponent == 1.0 else math.pow(distance, exponent))


@kernel(boundscheck=False, seconds=lambda points, *_: 2e-3 * len(points))
def _search(
    points: Array,
    tips: Array,
    lows: Array,
    highs: Array,
    least: Array,
    x: Array,
    constant: float,
    exponent: float,
    heights: Array,
    owners: Indices,
    stack: Array,
) -> None:
    leaves = len(least) // 2
    for i in range(len(x)):
        stack[0, 0], stack[0, 1], waiting = 1, -math.inf, 1
        while waiting:
            waiting -= 1
            node = int(stack[waiting, 0])
            if stack[waiting, 1] >= heights[i]:
                continue
            if node >= leaves:
                for j in range((node - leaves) * _LEAF, (node - leaves + 1) * _LEAF):
                    height = tips[j] + _rise(x, i, points, points, j, constant, exponent)
                    if height < heights[i]:
                        heights[i], owners[i] = height, j
                continue
            left = least[2 * node] + _rise(x, i, lows, highs, 2 * node, constant, exponent)
            right = least[2 * node + 1] + _rise(x, i, lows, highs, 2 * node + 1, constant, exponent)
            stack[waiting, 0], stack[waiting, 1] = 2 * node + (left < right), max(left, right)
            stack[waiting + 1, 0], stack[waiting + 1, 1] = 2 * node + (left >= right), min(left, right)
            waiting += 2
