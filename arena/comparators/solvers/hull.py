"""The square loss of convex combinations: the point nearest 0 in the hull of the experts' errors.

With G the Gram matrix of the errors, and any u, every mix v loses vᵀGv ≥ 2 min_k (Gu)_k - uᵀGu.
"""

import math

import numpy as np

from ...kernels import Array, Indices, by_columns, dot, kernel, put, total
from ..game_like import GameLike
from ..linear import LinearClass, corner_forecasts
from ..rounding import EPS

MAX_EXPERTS = 4096
_ROWS_AT_ONCE = 4096


def gram_of_errors(vectors: LinearClass, game: GameLike, x: Array, y: Array) -> Array | None:
    """None unless this method suits the game."""
    if not (game.least_squares and vectors.size(game) <= MAX_EXPERTS):
        return None
    advice = by_columns(corner_forecasts(vectors, game, x))
    gram = np.zeros((advice.shape[1],) * 2)
    for start in range(0, len(y), _ROWS_AT_ONCE):
        errors = advice[start : start + _ROWS_AT_ONCE] - y[start : start + _ROWS_AT_ONCE, None]
        gram += errors.T @ errors
    return gram


def nearest_on_supports(gram: Array, supports: Indices, rounds: int) -> tuple[Array, float]:
    """The best mix of the experts in any one row of `supports`, and a lower bound for all the rows."""
    count, size = supports.shape
    points, intervals = np.zeros((count, size)), np.empty((count, 2))
    rounding = (min(rounds, _ROWS_AT_ONCE) + rounds // _ROWS_AT_ONCE + 2 * size + 16) * EPS
    scratch = np.empty((3, size, size)), np.empty((5, size)), np.empty(size, np.int64)
    _search(gram, supports, rounding, points, intervals, *scratch)
    best = intervals[:, 1].argmin()
    point = np.zeros(len(gram))
    point[supports[best]] = points[best]
    return point, float(intervals[:, 0].min())


@kernel(boundscheck=False, seconds=lambda gram, supports, *_: supports.size * (1e-5 + 3e-6 * supports.shape[1]))
def _search(
    gram: Array,
    supports: Indices,
    rounding: float,
    points: Array,
    intervals: Array,
    matrices: Array,
    vectors: Array,
    active: Indices,
) -> None:
    local, shifted, goal, trial, norms = matrices[0], matrices[1], vectors[0], vectors[1], vectors[2]
    size, best = supports.shape[1], math.inf
    for row in range(len(supports)):
        support, leader = supports[row], 0
        for j in range(size):
            trial[j], goal[j], norms[j] = 1.0, 1.0, math.sqrt(gram[support[j], support[j]])
            leader = j if norms[j] < norms[leader] else leader
        unit = gram[support[leader], support[leader]]
        points[row, leader], lower, upper = 1.0, 0.0, unit
        # Adding a constant to G moves no minimiser, and makes the weights' sum free: they are normalised afterwards.
        for j in range(size):
            for k in range(size):
                local[j, k] = gram[support[j], support[k]]
                shifted[j, k] = local[j, k] / unit + 1.0
        for attempt in range(3):  # the first is the even mix, whose bound rules out most of many supports
            if upper - lower <= 1e-10 * upper or lower > best:
                break
            if attempt:
                _nonnegative_solve(shifted, goal, trial, matrices[2], vectors[3], vectors[4], active)
            mass, reach, loss, least = total(trial), 0.0, 0.0, math.inf
            for j in range(size):
                trial[j] /= mass
                reach += trial[j] * norms[j]
            for j in range(size):
                slope = dot(local[j], trial)
                loss, least = loss + slope * trial[j], min(least, slope - rounding * norms[j] * reach)
                if attempt:  # the next leaves each slope room for its rounding, which an outlier makes large
                    goal[j] = 1.0 + 4 * rounding * norms[j] * reach / unit
            bound = 2 * least - loss - rounding * reach * reach
            lower = bound if bound > lower else lower
            if loss < upper:
                upper = loss
                put(points[row], trial)
        intervals[row, 0], intervals[row, 1], best = lower, upper, min(best, upper)


@kernel(boundscheck=False)
def _nonnegative_solve(
    matrix: Array, goal: Array, point: Array, factor: Array, pull: Array, step: Array, active: Indices
) -> None:
    """Sets `point` to the v ≥ 0 with the least vᵀ matrix v - 2 goalᵀv, by Lawson and Hanson's active sets."""
    size = goal.size
    count = factored = 0
    blocked = False
    point[:] = 0.0
    for _ in range(6 * size + 20):
        entering, strongest = -1, 2e-15
        pull[:] = goal
        for i in range(count):
            pull -= point[active[i]] * matrix[active[i]]
        for j in range(size):
            if point[j] == 0.0 and pull[j] > strongest * math.sqrt(matrix[j, j]):
                entering, strongest = j, pull[j] / math.sqrt(matrix[j, j])
        if not blocked:
            if entering < 0:
                return
            active[count] = entering
            count += 1

        for i in range(factored, count):  # the new rows of the Cholesky factor
            for j in range(i + 1):
                entry = matrix[active[i], active[j]]
                rest = entry - dot(factor[i, :j], factor[j, :j])
                factor[i, j] = rest / factor[j, j] if j < i else math.sqrt(max(rest, 1e-15 * entry))
        for i in range(count):
            step[i] = (pull[active[i]] - dot(factor[i, :i], step[:i])) / factor[i, i]
        length, leaving = 1.0, count
        for i in range(count - 1, -1, -1):
            step[i] /= factor[i, i]
            earlier = step[:i]
            earlier -= step[i] * factor[i, :i]
            if point[active[i]] + length * step[i] < 0.0:
                length, leaving = -point[active[i]] / step[i], i

        kept, factored = 0, count
        for i in range(count):
            j = active[i]
            point[j] = 0.0 if i == leaving else max(point[j] + length * step[i], 0.0)
            if point[j] > 0.0:
                active[kept] = j
                kept += 1
            else:
                factored = min(factored, i)
        blocked, count = kept < count, kept
