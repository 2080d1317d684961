"""The compiled passes over a block of rounds."""

from typing import Any

import numpy as np

from ..kernels import Array, extremes, put, put_sum, smallest
from ..kernels.jit import until_compiled
from ..kernels.numerics import unchecked


def _cumsum(rows: Array, start: Array) -> Array:
    return np.vstack([start, rows]).cumsum(axis=0)[1:]


def _minima(rows: Array) -> Any:
    return np.fmin.reduce(rows, axis=1, initial=np.inf)


@until_compiled(lambda terms, start: start + terms.cumsum())
@unchecked
def running_sum(terms: Array, start: float) -> Array:
    totals, so_far = np.empty(terms.size), 0.0
    for t in range(terms.size):
        so_far += terms[t]
        totals[t] = start + so_far
    return totals


@until_compiled(lambda rows, start: (_cumsum(rows, start), _minima(rows), -_minima(-rows)))
@unchecked
def accumulate(rows: Array, start: Array) -> tuple[Array, Array, Array]:
    """Running totals from `start`, and each row's least and greatest entry, which are free while memory is awaited."""
    totals, least, most = np.empty(rows.shape), np.empty(len(rows)), np.empty(len(rows))
    before = start
    for t in range(len(rows)):
        put_sum(totals[t], before, rows[t], 1.0)
        least[t], most[t] = extremes(rows[t])
        before = totals[t]
    return totals, least, most


@until_compiled(_minima)
@unchecked
def row_minima(rows: Array) -> Array:
    minima = np.empty(len(rows))
    for t in range(len(rows)):
        minima[t] = smallest(rows[t])
    return minima


@until_compiled(lambda loss, advice, y, start: _cumsum(loss.values(advice, y[:, None]), start))
@unchecked
def accumulate_losses(loss: Any, advice: Array, y: Array, start: Array) -> Array:
    """Each expert's running total, from `start`, under a packed loss."""
    totals = np.empty((len(y) + 1, start.size))
    put(totals[0], start)
    for t in range(len(y)):
        outcome = y[t]
        for k in range(start.size):
            totals[t + 1, k] = totals[t, k] + loss.value(advice[t, k], outcome)
    return totals[1:]
