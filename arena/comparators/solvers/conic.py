"""Fits a linear model in a region, under any convex loss, as a conic program."""

from typing import Any

import attrs
import numpy as np
from scipy import sparse

from ...forms import is_exactly
from ...kernels import Array
from ...losses import Linear, Loss, Square
from ..conic_form import Region
from ..rounding import EPS, sum_below
from .lines import Lines, has_kink, kink_slopes

MAX_ROWS = 2**15  # beyond this, a loss with kinks is fitted on some of the rounds
MAX_TANGENTS = 2**16


@attrs.frozen(eq=False)
class ConicFit:
    """The problem of making the predictions centre + design @ v, typically `reach` from centre, lose least."""

    loss: Loss
    design: Any
    y: Array
    centre: Array | float
    reach: float
    ridge: Array | float = 0.0  # the penalty on each v², for a loss with a kink

    def solve(self, region: Region, span: Array | float = np.inf) -> tuple[Array, Lines, Array]:
        """The best v, the lines that support the loss there, and the region's multipliers.

        No prediction in the region is farther than `span` from the centre.
        """
        targets = self.y - self.centre
        if is_exactly(self.loss, Square):
            point, multipliers = _least_squares(self.design / self.reach, targets / self.reach, region)
            lines = Lines.with_slopes(self.loss, 2 * (self.design @ point - targets), targets)
            return point, lines, multipliers * self.reach**2
        if len(targets) > MAX_ROWS:
            return self._solve_some(region)
        if not has_kink(self.loss):
            return self._solve_by_tangents(region)
        slopes = np.outer(kink_slopes(self.loss), np.ones(len(targets)))
        # A kink beyond every prediction can be moved nearer, which keeps an outlier from the solver.
        span = span + self.reach
        point, weights, multipliers = self._solve_lines(region, -slopes * np.clip(targets, -span, span), slopes)
        return point, Lines.with_slopes(self.loss, (weights * slopes).sum(axis=0), targets), multipliers

    def _solve_some(self, region: Region) -> tuple[Array, Lines, Array]:
        """Fits some of the rounds, then takes the tangents in all of them, and the region's lowest point on those."""
        some, centre = slice(None, None, -(-len(self.y) // MAX_ROWS)), np.broadcast_to(self.centre, self.y.shape)
        point = ConicFit(self.loss, self.design[some], self.y[some], centre[some], self.reach).solve(region)[0]
        lines = Lines.tangents(self.loss, centre + self.design @ point, self.y, centre)
        scale = float(np.abs(lines.slopes).max()) * self.reach or 1.0
        return point, lines, region.solve(None, self.design.T @ lines.slopes / scale)[1] * scale

    def _solve_by_tangents(self, region: Region) -> tuple[Array, Lines, Array]:
        """Replaces each round's loss by its tangents, and adds more of them, ever nearer the solution."""
        predictions, width = np.zeros(len(self.y)) + self.centre, self.reach
        inside = self.reach * (1 - 1e-3 * self.loss.may_be_infinite)  # such a loss has no tangent at an end
        low, high = predictions - inside, predictions + inside
        found: list[Lines] = []
        for _ in range(1 if is_exactly(self.loss, Linear) else min(max(MAX_TANGENTS // (24 * len(self.y)), 2), 10)):
            places = [np.clip(predictions + shift, low, high) for shift in (-width, 0.0, width)]
            found += [Lines.tangents(self.loss, place, self.y, self.centre) for place in places]
            heights, slopes = np.array([each.heights for each in found]), np.array([each.slopes for each in found])
            point, weights, multipliers = self._solve_lines(region, heights, slopes)
            predictions, width = self.centre + self.design @ point, width / 3
        return point, Lines.mix(found, weights), multipliers

    def _solve_lines(self, region: Region, heights: Array, slopes: Array) -> tuple[Array, Array, Array]:
        """Minimises the sum of each round's highest line. The weights of a round's lines come second."""
        (rounds, size), design = self.design.shape, sparse.csr_array(self.design)
        scale = float(np.abs(slopes).max()) * self.reach or 1.0
        # A round's variable is its height above its first line, which spares the solver one copy of the design.
        below, first = -sparse.eye_array(rounds), slopes[0] / scale
        rows = sparse.block_array([[design * (each / scale - first)[:, None], below] for each in slopes], format="csr")
        rows.eliminate_zeros()
        limits = ((heights.max(axis=0) - heights) / scale).ravel()
        ridge = sparse.diags_array(np.full(size, 2 * self.ridge / scale))
        point, multipliers, duals = region.solve(ridge, np.append(design.T @ first, np.ones(rounds)), rows, limits)
        weights = duals.reshape(slopes.shape) + 1e-100
        return point[:size], weights / weights.sum(axis=0), multipliers * scale

    def bound(self, region: Region, lines: Lines, multipliers: Array, slack: Array | float) -> float:
        """A lower bound on the loss of predictions within `reach` of centre, and within `slack` of their formula.

        The region must have |v| ≤ 1. Any multipliers will do: what they leave unbalanced is charged at the worst v.
        """
        multipliers = np.where(np.arange(len(multipliers)) < region.equalities, multipliers, np.maximum(multipliers, 0))
        stacked, duals = sparse.vstack([self.design, region.matrix], format="csc"), np.append(lines.slopes, multipliers)
        rounding = (np.diff(stacked.indptr) + 8) * EPS * (abs(stacked).T @ np.abs(duals))
        stray = np.abs(lines.slopes) * slack + lines.errors * self.reach
        return sum_below(lines.heights, -stray, -multipliers * region.limits, -np.abs(stacked.T @ duals), -rounding)


def _least_squares(design: Any, targets: Array, region: Region) -> tuple[Array, Array]:
    """The best v and the region's multipliers.

    The solver factors a dense matrix. That has a row for each entry of v or, if the errors are variables too, for each
    round, so a wide and sparse design needn't cost the cube of its width.
    """
    rounds, size = design.shape
    if size <= 2 * rounds or 4 * (design != 0).sum() > rounds * size:
        return region.solve(2 * (design.T @ design), -2 * (design.T @ targets))[:2]
    matrix = sparse.block_array([[design, -sparse.eye_array(rounds)], [region.matrix, None]])
    with_errors = Region(matrix, np.append(targets, region.limits), rounds + region.equalities, region.round)
    squares = sparse.diags_array(np.repeat([0.0, 2.0], [size, rounds]))
    point, multipliers, _ = with_errors.solve(squares, np.zeros(size + rounds))
    return point[:size], multipliers[rounds:]
