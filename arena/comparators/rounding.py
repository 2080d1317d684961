"""What the oracles share: sums that rounding can't have raised, and the rule for when to stop."""

import math

import numpy as np

from ..kernels import Array, by_columns
from .base import Best, Comparator

EPS = float(np.finfo(float).eps)
GAP = 1e-7  # the relative gap at which iterative methods stop, unless a threshold lies in it
EFFORT = 5  # how many times their budgets grow when one does


def sum_below(*terms: Array | float) -> float:
    """A number at most the exact sum of these terms, each of which may have been rounded up to a dozen times."""
    size = sum(float(np.abs(part).sum()) for part in terms)
    if not math.isfinite(size):
        return -math.inf
    return math.fsum(math.fsum(np.ravel(part).data) for part in terms) - 8 * EPS * size


def least_total(losses: Array, rounds: int) -> tuple[int, float]:
    """Which column of losses has the least sum, and a lower bound on every column's. A loss may be infinite."""
    totals = (losses := by_columns(losses)).sum(axis=0)
    sizes = np.abs(losses if np.isfinite(totals).all() else np.nan_to_num(losses, posinf=0.0)).sum(axis=0)
    return int(totals.argmin()), float((totals - (rounds + 4) * EPS * sizes).min())


def typical(*parts: Array) -> float:
    """A size that an outlier doesn't move."""
    sizes = np.abs(np.concatenate([np.ravel(part) for part in parts]))
    return float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0


def settled(lower: float, upper: float, threshold: float | None, gap: float) -> bool:
    """Whether the interval is within this relative gap and, unless it is down to rounding, clear of the threshold."""
    if straddles(lower, upper, threshold):
        gap = 1e-12
    return math.isfinite(upper) and upper - lower <= gap * abs(upper)


def straddles(lower: float, upper: float, threshold: float | None) -> bool:
    return threshold is not None and lower <= threshold <= upper


def certified(member: Comparator, lower: float) -> Best:
    """Rounding a member's predictions can take its loss below a true bound. The interval is kept in order."""
    return Best(member, -math.inf if math.isnan(lower) else float(min(lower, member.loss + member.penalty)))
