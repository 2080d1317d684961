"""Numerics that players share, for one-dimensional arrays of floats.

They give the same bits as Python and compiled, and on every processor. Within a step that runs as Python they return
NumPy's floats, which like compiled code give infinity where Python's own raise ZeroDivisionError.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import elementary
from .jit import kernel, until_compiled
from .primitives import LEAST, MOST, SUM, scalar, store, vectorised

Array: TypeAlias = NDArray[np.float64]

inline = kernel(boundscheck=False, forceinline=True, allocates=False)
unchecked = kernel(boundscheck=False)


def _weight(total: Any, least: Any, rate: Any) -> Any:
    return np.where(total == least, 1.0, elementary.exp_below((least - total) * rate))


def _signed_power(value: Any, logarithm: Any, scale: Any, p: Any) -> tuple[Any, Any]:
    power = elementary.exp_below(p * logarithm)
    return np.copysign(power, value), power * (abs(value) * scale)


def _ones(condition: Any) -> Any:
    return np.where(condition, 1.0, 0.0)


_exp, _log = scalar(elementary.exp), scalar(elementary.log)
_sum = vectorised(lambda a: (a,), SUM)
_dot = vectorised(lambda a, b: (a * b,), SUM)
_least = vectorised(lambda a: (a,), LEAST)
_most = vectorised(lambda a: (a,), MOST)
_extremes = vectorised(lambda a: (a, a), LEAST, MOST)
_largest_size = vectorised(lambda a: (abs(a),), MOST)
_total_size = vectorised(lambda a: (abs(a),), SUM)
_count_within = vectorised(lambda a, low, high: (_ones((low <= a) & (a <= high)),), SUM)
_scale = vectorised(lambda a, factor: (a * factor,), writes=True)
_shift = vectorised(lambda a, b, factor: (a + factor * b,), writes=True)
_add_then_least = vectorised(lambda a, b: (a + b,) * 2, LEAST, writes=True)
_least_sum = vectorised(lambda a, b: (a + b,), LEAST)
_less_log = vectorised(lambda a, b, rate: (a - elementary.log(b) / rate,), writes=True)
_mass = vectorised(lambda a, b, least, rate: (_weight(a + b, least, rate),), SUM)
_clip = vectorised(lambda a, low, high: (np.where(a < low, low, np.where(a > high, high, a)),), writes=True)
_choose = vectorised(lambda a, level, above, otherwise: (np.where(a > level, above, otherwise),), writes=True)
_weigh = vectorised(lambda a, least, rate: (_weight(a, least, rate),) * 2, SUM, writes=True)
_logs = vectorised(lambda a, scale: (elementary.log(abs(a) * scale),), writes=True)
_signed_powers = vectorised(_signed_power, SUM, writes=True)
_power_sum = vectorised(lambda a, scale, p: (elementary.exp_below(p * elementary.log(abs(a) * scale)),), SUM)
_times_root = vectorised(lambda a, b, p: (a * elementary.exp(elementary.log(b) / p),), writes=True)
_squares = vectorised(lambda a, scale: ((a * scale) * (a * scale),), SUM)
_corners = vectorised(lambda a, top: (_ones(abs(a) == top), _ones(a == 0.0)), SUM, SUM)


@inline
def exp(x: float) -> float:
    """e^x to about one unit in the last place, and 0 below -708. A loop over it vectorises."""
    return np.float64(_exp(x))


@inline
def log(x: float) -> float:
    """ln x for a finite x ≥ 0, to about one unit in the last place. A subnormal x counts as 0. It vectorises."""
    return np.float64(_log(x))


@inline
def tanh(x: float) -> float:
    """tanh x to an absolute error of about 1e-16. It vectorises."""
    decay = _exp(-2.0 * abs(x))
    return np.float64(math.copysign((1.0 - decay) / (1.0 + decay), x))


@inline
def total(values: Array) -> float:
    return np.float64(_sum(values)[0])


@inline
def dot(u: Array, v: Array) -> float:
    return np.float64(_dot(u, v)[0])


@inline
def extremes(values: Array) -> tuple[float, float]:
    """The least and the greatest of the values that aren't NaN."""
    least, most = _extremes(values)
    return least, most


@inline
def smallest(values: Array) -> float:
    return np.float64(_least(values)[0])


@inline
def largest(values: Array) -> float:
    return np.float64(_most(values)[0])


@until_compiled(lambda values, low, high: np.count_nonzero((low <= values) & (values <= high)))
@inline
def count_within(values: Array, low: float, high: float) -> int:
    return int(_count_within(values, low, high)[0])


@inline
def put(out: Array, values: Array) -> None:
    """out[:] = values, which compiles ten times faster."""
    store(out, values)


@inline
def put_choice(out: Array, values: Array, levels: Array, above: float, otherwise: float) -> None:
    """out[:] = np.where(values > levels, above, otherwise)."""
    _choose(out, values, levels, above, otherwise)


@inline
def clip(values: Array, low: float, high: float, out: Array) -> None:
    _clip(out, values, low, high)


@inline
def add(out: Array, values: Array, scale: float) -> None:
    """out += scale * values."""
    _shift(out, out, values, scale)


@inline
def put_sum(out: Array, start: Array, values: Array, scale: float) -> None:
    """out[:] = start + scale * values."""
    _shift(out, start, values, scale)


@inline
def rebase(totals: Array) -> float:
    """Subtracts the least total from all, and returns it. Their differences then keep their precision."""
    least: float = _least(totals)[0]
    _shift(totals, totals, least, -1.0)
    return least


@inline
def charge(totals: Array, losses: Array) -> None:
    """Adds the losses to the totals, and then rebases them."""
    _shift(totals, totals, _add_then_least(totals, totals, losses)[0], -1.0)


@inline
def softmin(totals: Array, rate: float, out: Array) -> float:
    """Sets out ∝ exp(-rate * totals), summing to 1, and returns ln Σ exp(-rate * (totals - least)).

    Nothing overflows, and a weight that has reached 0 comes back when its total does. The rate may be 0 or
    infinite, and an infinite total has no weight.
    """
    mass = _weigh(out, totals, _least(totals)[0], max(rate, 1e-300))[0]
    _scale(out, out, 1.0 / mass)
    return np.float64(_log(mass))


@unchecked
def soft_minima(rows: Array, head_start: Array, rate: float) -> Array:
    """-ln(Σ exp(-rate * (row + head_start))) / rate, for each row."""
    minima, masses = np.empty(len(rows)), np.empty(len(rows))
    for t in range(len(rows)):
        minima[t] = _least_sum(rows[t], head_start)[0]
    for t in range(len(rows)):
        masses[t] = _mass(rows[t], head_start, minima[t], rate)[0]
    _less_log(minima, minima, masses, rate)
    return minima


@inline
def _unit(top: float) -> float:
    """A factor that brings `top` to about 1. Powers of the scaled entries neither overflow nor all vanish."""
    return 1.0 / min(max(top, 2.0**-1000), 2.0**1000)


@unchecked
def power_map(theta: Array, q: float, out: Array) -> float:
    """Sets out to the gradient of ½‖theta‖_q², for q > 1, and returns ‖theta‖_q. `out` must not be `theta`."""
    scale = _unit(_largest_size(theta)[0])
    _logs(out, theta, scale)
    mass = _signed_powers(out, theta, out, scale, q - 1.0)[0]
    if mass == 0.0:
        return 0.0
    root = exp(log(mass) / q)
    _scale(out, out, root * root / mass / scale)
    return root / scale


@inline
def _size_and_mass(values: Array, p: float) -> tuple[float, float]:
    """‖values‖_p is the size times the p-th root of the mass."""
    if p == 1.0:
        return _total_size(values)[0], 1.0
    top: float = _largest_size(values)[0]
    if top == 0.0 or p == math.inf:
        return max(top, 0.0), 1.0
    scale = _unit(top)
    if p == 2.0:
        return np.float64(math.sqrt(_squares(values, scale)[0])) / scale, 1.0
    # Worst cases lie at the corners of the range, where there are no powers to take.
    at_top, at_zero = _corners(values, top)
    if at_top + at_zero == values.size:
        return top, at_top
    return 1.0 / scale, _power_sum(values, scale, p)[0]


@unchecked
def norm(values: Array, p: float) -> float:
    """‖values‖_p for 1 ≤ p ≤ ∞, without overflow or underflow."""
    size, mass = _size_and_mass(values, p)
    return size if mass == 1.0 else size * exp(log(mass) / p)


@unchecked
def row_norms(rows: Array, p: float) -> Array:
    """The `norm` of each row. The roots are taken together, since for short rows they are most of the work."""
    sizes, masses = np.empty(len(rows)), np.empty(len(rows))
    for t in range(len(rows)):
        sizes[t], masses[t] = _size_and_mass(rows[t], p)
    _times_root(sizes, sizes, masses, p)
    return sizes


@unchecked
def project_simplex(point: Array, out: Array) -> None:
    """Sets out to the nearest point of the simplex, by Michelot's method: drop entries until the level settles."""
    put(out, point)
    top = largest(point)
    level, kept = -1.0, -1
    while True:
        mass, count = 0.0, 0
        for k in range(point.size):
            if point[k] - top > level:
                mass += point[k] - top
                count += 1
        if count == kept or count == 0:
            break
        level, kept = max(level, (mass - 1.0) / count), count
    for k in range(point.size):
        out[k] = max(point[k] - top - level, 0.0)
