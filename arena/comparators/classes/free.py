"""All vectors, with or without a charge for their size. With no boundary, curvature must give the certificate."""

import math

import attrs
import numpy as np

from ...errors import InputError
from ...forms import is_exactly
from ...kernels import Array, compiled, total
from ...losses import Linear, Square
from ..base import Best, ComparatorClass
from ..conic_form import everywhere
from ..domain import Domain
from ..families import Family
from ..game_like import GameLike
from ..rounding import certified, sum_below, typical
from ..solvers.bracket import MAX_STEPS, MAX_WORK, Bracket, minimise
from ..solvers.cuts import Objective
from ..solvers.lines import has_formula, has_kink, kink_slopes
from ..solvers.squares import distinct_columns, least_curvature, least_squares
from .domains import Ball, Box


@compiled
@attrs.frozen(slots=False)
class Free(Domain):
    """All vectors. Under linear losses there is no best one, so a bound against them needs a penalty."""

    is_bounded = False

    def contains(self, point: Array) -> bool:
        return math.isfinite(total(point))

    def project(self, point: Array, out: Array) -> None:
        out[:] = point

    def extent(self) -> tuple[float, float]:
        return -math.inf, math.inf

    def reach(self, start: Array) -> float:
        return math.inf

    def lowest(self, direction: Array) -> Array:
        raise InputError("under linear losses no free vector is best; name a bounded class, such as ball(radius=1)")

    def sample(self, game: GameLike, x: Array, rng: np.random.Generator) -> Array:
        return Ball(norm=1, family=self.family).sample(game, x, rng)

    def search(self, game: GameLike, x: Array, y: Array, threshold: float | None) -> tuple[Array, float]:
        point, lower = self._search_everywhere(game, x, y, threshold)
        self.project(point, point)  # a subclass may be a smaller set, such as an orthant
        return point, lower

    def _search_everywhere(self, game: GameLike, x: Array, y: Array, threshold: float | None) -> tuple[Array, float]:
        objective = Objective.of(self, game, x, y)
        if is_exactly(game.loss, Linear):
            return minimise(objective, self, threshold)
        if not has_formula(game.loss):
            # No finite number of slopes bounds an unknown loss everywhere.
            bracket = Bracket(objective, self)
            bracket.visit(bracket.point)
            if objective.design is not None:
                bracket.visit(least_squares(objective.design, y - objective.centre)[0])
            elif y.shape[1] == objective.size:
                bracket.visit(np.median(y, 0))
            bracket.descend(MAX_STEPS)
            radius = 4 * float(np.linalg.norm(bracket.point)) or 1.0
            return min(bracket.point, minimise(objective, Ball(radius), None)[0], key=objective.value), -math.inf
        if objective.design is None:  # each coordinate's best value lies among its outcomes
            low, high = float(y.min()), float(y.max())
            return minimise(objective, Box(low, math.nextafter(high, math.inf)), threshold)
        if is_exactly(game.loss, Square):
            return least_squares(objective.design, y - objective.centre)
        return _fit_kinked(objective)


def _fit_kinked(objective: Objective) -> tuple[Array, float]:
    """For the absolute or pinball loss, when forecasting."""
    from ..solvers.conic import MAX_ROWS, ConicFit

    loss, point, targets = objective.game.loss, np.zeros(objective.size), objective.y - objective.centre
    used = distinct_columns(objective.design)
    if not used:
        return point, sum_below(loss.values(0.0, targets))
    if min(len(targets), MAX_ROWS) * len(used) ** 2 > MAX_WORK:
        return point, 0.0
    scales, reach = np.ldexp(1.0, np.frexp(np.abs(objective.design[:, used]).max(axis=0))[1]), typical(targets)
    scaled = attrs.evolve(objective, design=objective.design[:, used] / scales)
    solution, lines, _ = ConicFit(loss, scaled.design * reach, targets, 0.0, reach).solve(everywhere(len(used)))
    solution *= reach
    point[used], curvature = solution / scales, least_curvature(scaled.design)
    if not curvature:
        return point, 0.0
    # The best vector's errors are no larger than its loss allows, so it lies within this distance of ours.
    errors = np.abs(scaled.design @ solution - targets).sum() + 1e-9 * np.abs(targets).sum()
    gentle, steep = sorted(np.abs(kink_slopes(loss)))
    distance = 1.01 * errors * (1 + steep / gentle) / math.sqrt(curvature)
    cut = scaled.kinked_cut(solution, lines.slopes)
    return point, max(sum_below(cut.height, -distance * np.linalg.norm(np.abs(cut.gradient) + cut.error)), 0.0)


@attrs.frozen
class Ridge(ComparatorClass):
    """All vectors u, with the penalty `strength` · ‖u‖₂² added to the bound."""

    is_bounded = False
    is_penalised = True

    strength: float = attrs.field(default=1.0, converter=float)
    family: Family | None = attrs.field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if not 0 < self.strength < math.inf:
            raise InputError(f"ridge needs a finite strength above 0, not {self.strength}; free has no penalty")

    @property
    def vector_class(self) -> Free:
        return Free(family=self.family)

    def own_penalty(self, point: Array) -> float:
        return self.strength * float(point @ point)

    def check(self, game: GameLike) -> None:
        self.vector_class.check(game)

    def best(self, game: GameLike, x: Array, y: Array, threshold: float | None = None) -> Best:
        point, lower = _fit_ridge(Objective.of(self.vector_class, game, x, y), self.strength, threshold)
        member = attrs.evolve(self.vector_class.member(game, point, x, y), penalty=self.own_penalty(point))
        return certified(member, lower if game.convex_loss else -math.inf)

    def sample(self, game: GameLike, x: Array, rng: np.random.Generator) -> Array:
        return self.vector_class.sample(game, x, rng)


def _fit_ridge(objective: Objective, strength: float, threshold: float | None) -> tuple[Array, float]:
    loss, design, targets = objective.game.loss, objective.design, objective.y - objective.centre
    if design is not None and is_exactly(loss, Square):
        return least_squares(design, targets, strength)
    bracket = Bracket(objective, Free(), threshold, strength)
    gradient = bracket.visit(bracket.point)[1]
    if is_exactly(loss, Linear):
        bracket.visit(-gradient / (2 * strength))
        return bracket.point, bracket.lower
    if has_kink(loss):
        bracket.solve_program(everywhere(objective.size, typical(targets) / (1 if design is None else typical(design))))
    if not bracket.is_settled:  # with no boundary in the way, quasi-Newton steps cope best with a weak ridge
        from scipy.optimize import fmin_l_bfgs_b

        steps = objective.affordable(MAX_STEPS)
        fmin_l_bfgs_b(lambda point: bracket.visit(point.copy()), bracket.point, factr=0, pgtol=0, maxfun=steps)
    return bracket.narrow()
