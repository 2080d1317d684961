"""The best vector of a convex set so far, the best lower bound, and the methods that bring the two together."""

import math
from typing import TYPE_CHECKING

import attrs
import numpy as np

from ...forms import is_exactly
from ...kernels import Array
from ...losses import Linear, Square
from ..conic_form import ConicForm, everywhere
from ..rounding import EFFORT, GAP, settled, straddles, typical
from .cuts import Cut, Objective
from .lines import has_formula, has_kink
from .squares import least_squares

if TYPE_CHECKING:
    from ..domain import Domain

MAX_STEPS = 200
MAX_SIZE = 2000  # of a vector in a conic program
MAX_WORK = 10**9  # entries of the design · its columns


@attrs.define(eq=False, slots=False)
class Bracket:
    """A method only proposes points and cuts, and `visit` and `certify` check them."""

    objective: Objective
    domain: "Domain"
    threshold: float | None = None
    ridge: float = 0.0  # the loss has ridge · ‖u‖² added
    cutoff: float = math.inf  # any point will do once the bound has passed this

    def __attrs_post_init__(self) -> None:
        self.point, self.cuts = self.domain.centre(self.objective.size), list[Cut]()
        self.lower, self.upper = 0.0 if has_formula(self.objective.game.loss) else -math.inf, math.inf

    @property
    def is_settled(self) -> bool:
        return self.lower > self.cutoff or settled(self.lower, self.upper, self.threshold, GAP)

    def nearest(self, point: Array) -> Array:
        inside = np.array(point, float)
        self.domain.project(inside, inside)
        return inside

    def visit(self, point: Array) -> tuple[float, Array]:
        """Tries a point of the domain, and returns its loss and the gradient there."""
        value, cut = self.objective.tangent(point)
        value += self.ridge * float(point @ point) if self.ridge else 0.0
        if value < self.upper:
            self.point, self.upper = point, value
        self.cuts.append(cut)
        self.certify(cut)
        return value, cut.gradient + 2 * self.ridge * point

    def certify(self, cut: Cut) -> None:
        if self.ridge:
            self.lower = max(self.lower, cut.least_with_ridge(self.ridge))
        elif math.isfinite(self.domain.extent()[0]):
            self.lower = max(self.lower, cut.least(self.domain))

    def narrow(self) -> tuple[Array, float]:
        """For any convex loss. It works until the bracket is settled or the budget is spent."""
        steps, size = self.objective.affordable(MAX_STEPS), self.objective.size
        for effort in (1, EFFORT):
            if effort == 1 or straddles(self.lower, self.upper, self.threshold):
                self.descend(effort * steps // 2)
                del self.cuts[8:-20]
                for _ in range(effort * min(steps, 10**6 // size**2)):
                    if self.is_settled or not (self._lowest_plane() if self.ridge else self._level_plane()):
                        break
        return self.point, self.lower

    def descend(self, steps: int) -> None:
        """Projected gradient steps of Barzilai and Borwein's length, which are enough for a smooth loss."""
        if self.is_settled:
            return
        value, gradient = self.visit(here := self.point)
        values, length = [value], self.domain.reach(here)
        if not (length < 1e100 and self.lower > -math.inf):
            length = min(length, 1.0)
        rate = length / (float(np.linalg.norm(gradient)) or 1.0)
        for _ in range(steps):
            target = here - rate * gradient
            if self.is_settled or not np.abs(target).max() < 1e100:
                break
            value, slope = self.visit(there := self.nearest(target))
            if not (move := there - here).any():
                break
            if value <= max(values[-10:]):
                bend = float(move @ (slope - gradient))
                rate, here, gradient = float(move @ move) / bend if bend > 0 else 2 * rate, there, slope
                values.append(value)
            else:
                rate /= 4

    def solve_program(self, form: ConicForm | None) -> None:
        """For the square, absolute and pinball losses."""
        from scipy import sparse

        from .conic import MAX_ROWS, ConicFit

        loss, size, rows = self.objective.game.loss, self.objective.size, self.objective.y.size
        is_heavy = rows > MAX_ROWS or (self.objective.design is not None and rows * size**2 > MAX_WORK)
        if form is None or (is_heavy and has_kink(loss)):
            return
        rounds = self.objective.by_rounds()
        design, targets = rounds.design * form.unit, rounds.y - rounds.centre - rounds.design @ form.origin
        reach = typical(sparse.csr_array(design[:1000]).data, targets[:1000])
        span = abs(design).sum(axis=1) if self.domain.is_bounded else math.inf
        if form.spare:
            design = sparse.hstack([sparse.csr_array(design), sparse.csr_array((rows, form.spare))], format="csr")
        # The solver sees columns of one size, so that an outlier's small weight is found to full precision.
        shrink = reach / np.maximum(np.sqrt((design**2).sum(axis=0) / rows), reach)
        scaling = sparse.diags_array(shrink)
        fit = ConicFit(loss, design @ scaling, targets, 0.0, reach, self.ridge * (form.unit * shrink) ** 2)
        solution, lines, _ = fit.solve(attrs.evolve(form, matrix=sparse.csr_array(form.matrix) @ scaling), span)
        self.visit(point := self.nearest(form.point(solution * shrink)))
        if has_kink(loss):
            self.cuts.append(rounds.kinked_cut(point, lines.slopes))
            self.certify(self.cuts[-1])

    def _level_plane(self) -> bool:
        """The level method: tries the nearest point at which the cuts allow a good part of the gap to be won."""
        if (form := self.domain.conic_form(size := len(self.point))) is None:
            return False
        cuts, here = [cut.moved(self.point) for cut in self.cuts], (self.point - form.origin) / form.unit
        slopes = np.pad([cut.gradient * form.unit for cut in cuts], ((0, 0), (0, form.spare)))
        scale = typical(slopes)
        rows = slopes / scale
        limits = rows[:, :size] @ here + (self.upper - np.array([cut.height for cut in cuts])) / scale
        if not (np.isfinite(rows).all() and np.isfinite(limits).all()):
            return False
        lowest, weights = form.under_planes(None, rows, limits)
        self.certify(Cut.mix(cuts, weights))
        if self.upper + lowest[-1] * scale >= self.upper - 1e-14 * abs(self.upper):
            return False
        pull = np.append(-here, np.zeros(form.spare))
        nearest, _, held = form.solve(np.eye(size), pull, rows, limits + 0.5 * lowest[-1])
        self.cuts = [cuts[k] for k in np.sort(np.argsort(weights + held / (held.sum() or 1.0))[-(4 * size + 20) :])]
        self.visit(self.nearest(form.point(nearest)))
        return True

    def _lowest_plane(self) -> bool:
        """Tries the point at which the cuts, with the ridge, are lowest."""
        gap, size = self.upper - self.lower, len(self.point)
        if not math.isfinite(gap):
            return False
        cuts = [cut.moved(self.point) for cut in self.cuts[-(4 * size + 40) :]]
        unit = math.sqrt(gap / self.ridge)  # the best vector is no farther away
        slopes = np.array([cut.gradient for cut in cuts]) + 2 * self.ridge * self.point
        heights = np.array([cut.height for cut in cuts])
        limits = (heights.max() - heights) / gap
        move, weights = everywhere(size).under_planes(2 * np.eye(size), slopes * unit / gap, limits)
        self.cuts.append(Cut.mix(cuts, weights))
        self.certify(self.cuts[-1])
        self.visit(self.point + unit * move[:size])
        return True


def minimise(
    objective: Objective, domain: "Domain", threshold: float | None, cutoff: float = math.inf
) -> tuple[Array, float]:
    """The best point of a bounded set, by the method that suits the loss, and a lower bound.

    Any point will do once the bound has passed `cutoff`.
    """
    loss, bracket = objective.game.loss, Bracket(objective, domain, threshold, cutoff=cutoff)
    if is_exactly(loss, Linear):
        bracket.visit(domain.lowest(objective.tangent(bracket.point)[1].gradient))
        return bracket.point, bracket.lower
    if is_exactly(loss, Square) and objective.design is None:
        mean = objective.y[0] + (objective.y - objective.y[0]).mean(axis=0)
        bracket.visit(bracket.nearest(mean[objective.support]))
        return bracket.point, bracket.lower
    if cutoff < math.inf:
        bracket.descend(10)
    if has_formula(loss) and objective.size <= MAX_SIZE and not bracket.is_settled:
        bracket.solve_program(domain.conic_form(objective.size))
    if is_exactly(loss, Square) and not bracket.is_settled:
        # In a domain much larger than the best vector, the bound for all vectors is the sharper.
        point, lower = least_squares(objective.design, objective.y - objective.centre)
        bracket.visit(bracket.nearest(point))
        bracket.lower = max(bracket.lower, lower)
    return bracket.narrow()
