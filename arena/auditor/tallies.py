"""The passes over a block of rounds: each in NumPy, and then in the loops that a long game compiles."""

import numpy as np

from ..kernels import Array, inline, kernel, largest, loops_for, smallest
from ..losses import Loss


@kernel
def running_sum(terms: Array, start: float) -> Array:
    return np.asarray(start + terms.cumsum())


@loops_for(running_sum)
def _running_sum(terms: Array, start: float) -> Array:
    totals, so_far = np.empty(terms.size), 0.0
    for t in range(terms.size):
        so_far += terms[t]
        totals[t] = start + so_far
    return totals


def _cumsum(rows: Array, start: Array) -> Array:
    return np.vstack([start, rows]).cumsum(axis=0)[1:]


@kernel
def accumulate(rows: Array, start: Array) -> tuple[Array, Array, Array]:
    """Running totals from `start`, and each row's spread and largest size, which are free while memory is awaited."""
    least, most = row_minima(rows), -row_minima(-rows)
    return _cumsum(rows, start), most - least, np.maximum(most, -least)


@loops_for(accumulate)
def _accumulate(rows: Array, start: Array) -> tuple[Array, Array, Array]:
    totals, spreads, sizes = np.empty(rows.shape), np.empty(len(rows)), np.empty(len(rows))
    _add_rows(rows, start, totals, spreads, sizes)
    return totals, spreads, sizes


@inline
def _add_rows(rows: Array, before: Array, totals: Array, spreads: Array, sizes: Array) -> None:
    """It allocates nothing, and so needn't count references to each row."""
    for t in range(len(rows)):
        totals[t][:] = before + rows[t]
        least, most, before = smallest(rows[t]), largest(rows[t]), totals[t]
        spreads[t], sizes[t] = most - least, max(most, -least)


@kernel
def row_minima(rows: Array) -> Array:
    # NumPy is very slow along short rows, unless the columns lie together.
    return np.asarray(np.fmin.reduce(np.asfortranarray(rows) if rows.shape[1] < 16 else rows, axis=1, initial=np.inf))


@loops_for(row_minima)
def _row_minima(rows: Array) -> Array:
    minima = np.empty(len(rows))
    for t in range(len(rows)):
        minima[t] = smallest(rows[t])
    return minima


@kernel
def accumulate_losses(loss: Loss, advice: Array, y: Array, start: Array) -> Array:
    """Each expert's running total, from `start`, under a compiled loss."""
    return _cumsum(loss.values(advice, y[:, None]), start)


@loops_for(accumulate_losses)
def _accumulate_losses(loss: Loss, advice: Array, y: Array, start: Array) -> Array:
    totals = np.empty((len(y) + 1, start.size))
    totals[0][:] = start
    for t in range(len(y)):
        outcome = y[t]
        for k in range(start.size):
            totals[t + 1, k] = totals[t, k] + loss.value(advice[t, k], outcome)
    return totals[1:]
