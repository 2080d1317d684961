"""The best vector of a bounded convex set: which method suits which loss."""

import math
from typing import TYPE_CHECKING

import numpy as np

from ...forms import is_exactly
from ...kernels import Array
from ...losses import Linear, Square
from ..game_like import GameLike
from ..linear import LinearClass
from .bracket import MAX_SIZE, Bracket
from .cuts import Objective
from .hull import MAX_EXPERTS
from .lines import has_formula
from .squares import least_squares

if TYPE_CHECKING:
    from ..domain import Domain


def has_gram(cls: LinearClass, game: GameLike) -> bool:
    return game.forecasting and is_exactly(game.loss, Square) and cls.size(game) <= MAX_EXPERTS


def forecasts(cls: LinearClass, game: GameLike, x: Array) -> Array:
    """The predictions of the simplex's corners."""
    return cls.family.tabulate(x) if cls.family is not None else x if game.advice else game.middle + x


def mixing(cls: LinearClass, game: GameLike, x: Array, y: Array) -> Objective:
    """The loss of weights that sum to 1. They let each round be measured from its own forecasts, not from the range."""
    if not game.forecasting:
        return Objective(game, y)
    table = forecasts(cls, game, x)
    centre = np.quantile(table, 0.5, axis=1, method="lower")
    return Objective(game, y, table - centre[:, None], centre)


def minimise(
    objective: Objective, domain: "Domain", threshold: float | None, cutoff: float = math.inf
) -> tuple[Array, float]:
    """The best point and a lower bound. Any point will do once the bound has passed `cutoff`."""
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
