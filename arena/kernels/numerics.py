"""Numerics that players share, for one-dimensional arrays of floats. They write into `out`, and allocate nothing."""

import math

import numpy as np

from .jit import inline, kernel, loops_for
from .primitives import Array, count, dot, exp, into, largest, log, smallest, total, where


def by_columns(rows: Array) -> Array:
    """The same table, for NumPy to work on. That is very slow along short rows, unless the columns lie together."""
    return np.asfortranarray(rows) if rows.shape[1] < 16 else rows


@inline
def between(values: Array, low: float, high: float) -> bool:
    """Whether all the values lie in [low, high]. If there is a NaN, `argmin` finds it."""
    return values.size == 0 or bool(low <= values[values.argmin()] and values[values.argmax()] <= high)


@loops_for(between)
def _between(values: Array, low: float, high: float) -> bool:
    return count((low <= values) & (values <= high)) == values.size


@inline
def rebase(totals: Array) -> float:
    """Subtracts the least total from all, and returns it. Their differences then keep their precision."""
    least = smallest(totals)
    totals -= least
    return least


@inline
def softmin(totals: Array, rate: float, out: Array) -> float:
    """Sets out ∝ exp(-rate * totals), summing to 1, and returns ln Σ exp(-rate * (totals - least)).

    Nothing overflows, and a weight that has reached 0 comes back when its total does. The rate may be 0 or
    infinite, and an infinite total has no weight.
    """
    least = smallest(totals)
    mass = total(into(out, where(totals == least, 1.0, np.exp((least - totals) * max(rate, 1e-300)))))
    out *= 1.0 / mass
    return log(mass)


@inline
def reweigh(totals: Array, rate: float, out: Array) -> None:
    """`rebase` and then `softmin`, in fewer passes. The rate must be finite, and above 0."""
    least = smallest(totals)
    mass = total(into(out, np.exp(into(totals, totals - least) * -rate)))
    out *= 1.0 / mass


@inline
def _unit(top: float) -> float:
    """A factor that brings `top` to about 1. Powers of the scaled entries neither overflow nor all vanish."""
    return 1.0 / min(max(top, 2.0**-1000), 2.0**1000)


@inline
def power_map(theta: Array, q: float, out: Array) -> float:
    """Sets out to the gradient of ½‖theta‖_q², for q > 1, and returns ‖theta‖_q. `out` must not be `theta`."""
    scale = _unit(largest(np.abs(theta)))
    out[:] = np.log(np.abs(theta) * scale)
    mass = dot(into(out, np.copysign(np.exp((q - 1.0) * out), theta)), theta * scale)
    if mass == 0.0:
        return 0.0
    root = exp(log(mass) / q)
    out *= root * root / mass / scale
    return root / scale


@inline
def _size_and_mass(values: Array, p: float) -> tuple[float, float]:
    """‖values‖_p is the size times the p-th root of the mass."""
    if p == 1.0:
        return total(np.abs(values)), 1.0
    top = largest(np.abs(values))
    if top == 0.0 or p == math.inf:
        return max(top, 0.0), 1.0
    scale = _unit(top)
    if p == 2.0:
        return np.sqrt(total(np.square(values * scale))) / scale, 1.0
    # Worst cases lie at the corners of the range, where there are no powers to take.
    at_top = count(np.abs(values) == top)
    if at_top == values.size or at_top + count(values == 0.0) == values.size:
        return top, at_top
    return 1.0 / scale, total((np.abs(values) * scale) ** p)


@inline
def norm(values: Array, p: float) -> float:
    """‖values‖_p for 1 ≤ p ≤ ∞, without overflow or underflow."""
    size, mass = _size_and_mass(values, p)
    return size if mass == 1.0 else size * exp(log(mass) / p)


@kernel
def row_norms(rows: Array, p: float) -> Array:
    """The `norm` of each row."""
    sizes = np.abs(rows)
    if p == 1.0:
        return np.asarray(sizes.sum(axis=1))
    top = np.fmax.reduce(sizes, axis=1, initial=0.0)
    if p == math.inf:
        return np.asarray(top)
    unit = top.clip(2.0**-1000, 2.0**1000)
    return np.asarray(unit * ((sizes / unit[:, None]) ** p).sum(axis=1) ** (1 / p))


@loops_for(row_norms)
def _row_norms(rows: Array, p: float) -> Array:
    sizes, masses = np.empty(len(rows)), np.empty(len(rows))
    for t in range(len(rows)):
        sizes[t], masses[t] = _size_and_mass(rows[t], p)
    sizes *= np.exp(np.log(masses) / p)  # together, since for short rows the roots are most of the work
    return sizes


@kernel(fastmath={"contract"})  # a multiplication and an addition may be one step, which only rounds less
def soft_minima(rows: Array, head_start: Array, rate: float) -> Array:
    """-ln(Σ exp(-rate * (row + head_start))) / rate, for each row."""
    totals = rows + head_start
    least = np.fmin.reduce(totals, axis=1, keepdims=True)
    masses = where(totals == least, 1.0, np.exp((least - totals) * rate)).sum(axis=1)
    return np.asarray(least[:, 0] - np.log(masses) / rate)


@loops_for(soft_minima)
def _soft_minima(rows: Array, head_start: Array, rate: float) -> Array:
    minima, masses = np.empty(len(rows)), np.empty(len(rows))
    terms = np.zeros((1 + 512 // head_start.size, head_start.size))  # short rows fill vectors only when end to end
    in_line = terms.ravel()
    for first in range(0, len(rows), len(terms)):
        stop = min(first + len(terms), len(rows))
        for t in range(first, stop):
            row = rows[t]
            minima[t] = least = smallest(row + head_start)
            terms[t - first][:] = where(row + head_start == least, 0.0, (least - (row + head_start)) * rate)
        in_line[:] = np.exp(in_line)
        for t in range(first, stop):
            masses[t] = total(terms[t - first])
    minima -= np.log(masses) / rate
    return minima


@inline
def project_simplex(point: Array, out: Array) -> None:
    """Sets out to the nearest point of the simplex. As Python, it also takes a column for each point."""
    shifted = point - largest(point)
    sums = np.sort(shifted, axis=0)[::-1].cumsum(axis=0)
    level = largest(((sums - 1.0).T / np.arange(1.0, len(point) + 1)).T)
    above = np.maximum(shifted - level, 0.0)
    level += (total(above) - 1.0) / total(np.sign(above))  # a long running sum loses the level's last digits
    out[:] = np.maximum(shifted - level, 0.0)


@loops_for(project_simplex)
def _michelot(point: Array, out: Array) -> None:
    """Drops entries until the level settles, which needs no sorting."""
    out[:] = point - largest(point)
    level, kept, above = -1.0, -1.0, count(out > -1.0)
    while above != kept and above > 0:
        level = max(level, (total(where(out > level, out, 0.0)) - 1.0) / above)
        kept, above = above, count(out > level)
    out[:] = np.maximum(out - level, 0.0)


@inline
def draw(chances: Array, left: float) -> int:
    """The place at which a number from [0, 1) falls. Rounding never picks one that has no chance."""
    passed = np.maximum(chances, 0.0).cumsum()
    return int(count(passed[:-1] <= left * passed[-1]))


@loops_for(draw)
def _draw(chances: Array, left: float) -> int:
    drawn, passed = 0, 0.0
    for k in range(chances.size):
        if chances[k] > 0 and passed <= left:
            drawn = k
            passed += chances[k]
    return drawn


@inline
def draw_uniform(rng: np.random.Generator, low: float, high: float, out: Array) -> None:
    out[:] = low + (high - low) * rng.random(None if out.size == 1 else out.size)  # a number is quicker than an array


@loops_for(draw_uniform)
def _draw_uniform(rng: np.random.Generator, low: float, high: float, out: Array) -> None:
    for k in range(out.size):
        out[k] = low + (high - low) * rng.random()
