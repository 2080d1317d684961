"""The compiled passes over a block of rounds."""

from typing import Any

import numpy as np

from ..kernels import Array, extremes, put_sum, smallest
from ..kernels.jit import instead_of


def _cumsum(rows: Array, start: Array) -> Array:
    return np.vstack([start, rows]).cumsum(axis=0)[1:]


@instead_of(lambda terms, start: start + terms.cumsum())
def running_sum(terms: Array, start: float) -> Array:
    totals, so_far = np.empty(terms.size), 0.0
    for t in range(terms.size):
        so_far += terms[t]
        totals[t] = start + so_far
    return totals


@instead_of(_cumsum)
def accumulate(rows: Array, start: Array) -> Array:
    """Running totals down the rows, from `start`."""
    totals = np.empty(rows.shape)
    before = start
    for t in range(rows.shape[0]):
        put_sum(totals[t], before, rows[t], 1.0)
        before = totals[t]
    return totals


@instead_of(lambda rows: np.fmin.reduce(rows, axis=1, initial=np.inf))
def row_minima(rows: Array) -> Array:
    minima = np.empty(len(rows))
    for t in range(len(rows)):
        minima[t] = smallest(rows[t])
    return minima


@instead_of(lambda rows: np.array([row_minima(rows), -row_minima(-rows)]))
def row_extremes(rows: Array) -> Array:
    """Each row's least entry, and its greatest."""
    found = np.empty((2, len(rows)))
    for t in range(len(rows)):
        found[0, t], found[1, t] = extremes(rows[t])
    return found


@instead_of(lambda loss, advice, y, start: _cumsum(loss.values(advice, y[:, None]), start))
def accumulate_losses(loss: Any, advice: Array, y: Array, start: Array) -> Array:
    """Each expert's running total, from `start`, under a packed loss."""
    totals = np.empty(advice.shape)
    before = start
    for t in range(len(y)):
        row, after, outcome = advice[t], totals[t], y[t]
        for k in range(row.size):
            after[k] = before[k] + loss.value(row[k], outcome)
        before = after
    return totals
