"""The passes over a block of rounds: each in NumPy, and then in the loops that a long game compiles.

Running totals are written into the caller's arrays. NumPy gets large ones from the system more quickly than Numba
does, and loops that allocate nothing needn't count references to each row.
"""

import numpy as np

from ..kernels import Array, by_columns, kernel, largest, loops_for, smallest
from ..losses import Loss


@kernel(allocates=False)
def running_sum(terms: Array, start: float, totals: Array) -> None:
    np.add(start, terms.cumsum(), out=totals)


@loops_for(running_sum)
def _running_sum(terms: Array, start: float, totals: Array) -> None:
    so_far = 0.0
    for t in range(terms.size):
        so_far += terms[t]
        totals[t] = start + so_far


def _cumsum(rows: Array, start: Array, totals: Array) -> None:
    totals[:] = rows
    totals[0] += start
    totals.cumsum(axis=0, out=totals)


@kernel(allocates=False)
def accumulate(rows: Array, start: Array, totals: Array, spreads: Array, sizes: Array) -> None:
    """Running totals from `start`, and each row's spread and largest size, which are free while memory is awaited."""
    _cumsum(rows, start, totals)
    least, most = row_minima(rows), -row_minima(-rows)
    spreads[:], sizes[:] = most - least, np.maximum(most, -least)


@loops_for(accumulate)
def _accumulate(rows: Array, before: Array, totals: Array, spreads: Array, sizes: Array) -> None:
    for t in range(len(rows)):
        totals[t][:] = before + rows[t]
        least, most, before = smallest(rows[t]), largest(rows[t]), totals[t]
        spreads[t], sizes[t] = most - least, max(most, -least)


@kernel
def row_minima(rows: Array) -> Array:
    return np.asarray(np.fmin.reduce(by_columns(rows), axis=1, initial=np.inf))


@loops_for(row_minima)
def _row_minima(rows: Array) -> Array:
    minima = np.empty(len(rows))
    for t in range(len(rows)):
        minima[t] = smallest(rows[t])
    return minima


@kernel
def accumulate_losses(loss: Loss, advice: Array, y: Array, start: Array, totals: Array) -> None:
    """Each expert's running total, from `start`, under a compiled loss."""
    _cumsum(loss.values(advice, y[:, None]), start, totals)


@loops_for(accumulate_losses)
def _accumulate_losses(loss: Loss, advice: Array, y: Array, start: Array, totals: Array) -> None:
    for k in range(start.size):
        totals[0, k] = start[k] + loss.value(advice[0, k], y[0])
    for t in range(1, len(y)):
        outcome = y[t]
        for k in range(start.size):
            totals[t, k] = totals[t - 1, k] + loss.value(advice[t, k], outcome)
